# Zillow Observed Rent Index, from 2015.
# Zillow overwrites this file monthly.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: rent
lag: 0
expires: 3
files:
- name: County_zori_uc_sfrcondomfr_sm_month.csv
  url: https://files.zillowstatic.com/research/public_csvs/zori/County_zori_uc_sfrcondomfr_sm_month.csv
  sha256: null
