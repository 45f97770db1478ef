# Homes for sale, from 2018.
# Zillow overwrites this file monthly.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: listings
lag: 0
expires: 3
feeds:
  zillow: [log_listings, log_months_of_supply]
files:
- name: County_invt_fs_uc_sfrcondo_sm_month.csv
  url: https://files.zillowstatic.com/research/public_csvs/invt_fs/County_invt_fs_uc_sfrcondo_sm_month.csv
  sha256: null
