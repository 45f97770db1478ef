# Consumer price index.
credit: U.S. Bureau of Labor Statistics, series CPIAUCSL, from FRED, Federal Reserve Bank of St. Louis.
reader: catgrid.counties.sources.fred.read
options:
  series: CPIAUCSL
  column: cpi
lag: 1
expires: 3
files:
- name: CPIAUCSL.csv
  url: https://fred.stlouisfed.org/graph/fredgraph.csv?id=CPIAUCSL
  sha256: null
