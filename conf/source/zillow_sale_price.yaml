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
  copy: https://raw.githubusercontent.com/autrinano/WDS/59db6bb53efc70a104eb314413c41107bf6d388e/county_raw_panel/raw_downloads/zillow_county_median_sale_price_monthly.csv
  sha256: 6d472bbd8e3465bcf3aeeebb3997c8d53fe7f4e56be16e16f5bf6ab96cf9589f
