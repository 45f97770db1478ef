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
  copy: https://raw.githubusercontent.com/autrinano/WDS/59db6bb53efc70a104eb314413c41107bf6d388e/county_raw_panel/raw_downloads/zillow_county_zori_monthly.csv
  sha256: 12d372055426454dd6b522a66cb48448d04c5a3e82d5cff8272e5b55616beb63
