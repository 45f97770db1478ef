# Consumer price index.
credit: U.S. Bureau of Labor Statistics, series CPIAUCSL, from FRED, Federal Reserve Bank of St. Louis.
reader: catgrid.counties.sources.fred.read
options:
  series: CPIAUCSL
  column: cpi
lag: 1
expires: 3
feeds:
  fred: [inflation]
files:
- name: CPIAUCSL.csv
  url: https://fred.stlouisfed.org/graph/fredgraph.csv?id=CPIAUCSL
  copy: https://raw.githubusercontent.com/garavels/ECON-148/ef9fd4d607dfd0f9a924f61cdc681a6244aba5f7/data/raw/CPIAUCSL.csv
  sha256: 549802c699343cf4bb87167fc489451bc1e02a2e9d5fcb2efe89889ea06fefa1
