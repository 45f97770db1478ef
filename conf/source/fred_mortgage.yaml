# 30-year fixed mortgage rate, weekly.
credit: Freddie Mac, series MORTGAGE30US, from FRED, Federal Reserve Bank of St. Louis.
reader: catgrid.counties.sources.fred.read
options:
  series: MORTGAGE30US
  column: mortgage_rate
lag: 1
expires: 3
files:
- name: MORTGAGE30US.csv
  url: https://fred.stlouisfed.org/graph/fredgraph.csv?id=MORTGAGE30US
  sha256: null
