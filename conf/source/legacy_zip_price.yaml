# Median sale price by ZIP code.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: zip_price
  zip_codes: true
lag: 0
expires: 1
files:
- name: Sale_Prices_Zip.csv
  url: https://raw.githubusercontent.com/acarvalh0/IST718AssignmentTwo/034e4ae13eadef1d31e9711d5fc547dc9ff82688/Sale_Prices_Zip.csv
  sha256: 50c08b81d9432914c11802d68e1cbda898be03d826f1ec8e6d18f46d7772f916
