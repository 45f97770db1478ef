# Homes sold.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: sale_count
lag: 0
expires: 3
feeds:
  zillow: [log_sale_count, log_months_of_supply]
files:
- name: Sale_Counts_County.csv
  url: https://raw.githubusercontent.com/mikaylamahan/housinghighlights/707b782bc46afc0d4a14ea2096d763b184a9344e/Sale_Counts_County.csv
  sha256: af5643acb3266a02a929473d2dd121023393097c87c3e9533d0699f6bb7819f9
