# 30-year fixed mortgage rate, weekly.
credit: Freddie Mac, series MORTGAGE30US, from FRED, Federal Reserve Bank of St. Louis.
reader: catgrid.counties.sources.fred.read
options:
  series: MORTGAGE30US
  column: mortgage_rate
lag: 1
expires: 3
feeds:
  fred: [mortgage_rate]
files:
- name: MORTGAGE30US.csv
  url: https://fred.stlouisfed.org/graph/fredgraph.csv?id=MORTGAGE30US
  copy: https://raw.githubusercontent.com/garavels/ECON-148/ef9fd4d607dfd0f9a924f61cdc681a6244aba5f7/data/raw/MORTGAGE30US.csv
  sha256: 918a9f3df5ea1f260a1b2fb4ddb89b4069361044b87cad27e1b7a4bc43824988
