# Bank prime loan rate.
credit: Board of Governors of the Federal Reserve System, series MPRIME, from FRED, Federal Reserve Bank of St. Louis.
reader: catgrid.counties.sources.fred.read
options:
  series: MPRIME
  column: prime_rate
lag: 1
expires: 3
files:
- name: MPRIME.csv
  url: https://fred.stlouisfed.org/graph/fredgraph.csv?id=MPRIME
  sha256: null
