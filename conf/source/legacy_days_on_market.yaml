# Median days from listing to sale.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: days_on_market
lag: 0
expires: 3
feeds:
  zillow: [log_days_on_market]
files:
- name: DaysOnZillow_County.csv
  url: https://raw.githubusercontent.com/alexchao32/Project-1/65c976a9230403401caef97fedc546c183bd610d/DaysOnZillow_County.csv
  sha256: bae7288fbf52ab73df87a312bf275db5e0e91d90d1bd7f8c564ec97971a003f4
