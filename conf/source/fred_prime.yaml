# Bank prime loan rate.
credit: Board of Governors of the Federal Reserve System, series MPRIME, from FRED, Federal Reserve Bank of St. Louis.
reader: catgrid.counties.sources.fred.read
options:
  series: MPRIME
  column: prime_rate
lag: 1
expires: 3
feeds:
  fred: [prime_rate]
files:
- name: MPRIME.csv
  url: https://fred.stlouisfed.org/graph/fredgraph.csv?id=MPRIME
  copy: https://raw.githubusercontent.com/kylewu12/PSTAT-174/9a432e213f2c89efe8fc9e0b26be44963d0b095a/MPRIME.csv
  sha256: 15af5784a88d6b38010c63bf952753d18773ca2f34ad68124f07626bcc081347
