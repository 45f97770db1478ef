# Median sale price, seasonally adjusted: the target of the study.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: sale_price
lag: 0
expires: 1
files:
- name: Sale_Prices_County.csv
  url: https://raw.githubusercontent.com/jacktwilliams/LocationExplorer/e65c8b4c1e17494ad3c935f872c0f1d868f4e673/DB/datasets/Sale_Prices_County.csv
  sha256: 9dcf3ab86da969d5804ecce81934fa490bad324c5cd2b58181ee00df069017ee
