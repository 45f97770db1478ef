# Median sale price, unsmoothed.
# Zillow overwrites this file monthly.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: sale_price
lag: 0
expires: 1
files:
- name: County_median_sale_price_uc_sfrcondo_month.csv
  url: https://files.zillowstatic.com/research/public_csvs/median_sale_price/County_median_sale_price_uc_sfrcondo_month.csv
  sha256: null
