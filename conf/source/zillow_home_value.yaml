# Zillow Home Value Index, from 2000.
# Zillow overwrites this file monthly.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: home_value
lag: 0
expires: 3
files:
- name: County_zhvi_uc_sfrcondo_tier_0.33_0.67_sm_sa_month.csv
  url: https://files.zillowstatic.com/research/public_csvs/zhvi/County_zhvi_uc_sfrcondo_tier_0.33_0.67_sm_sa_month.csv
  sha256: null
