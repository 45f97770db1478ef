# Mean days from listing to an accepted offer, from 2018.
# Zillow overwrites this file monthly.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: days_to_pending
lag: 0
expires: 3
feeds:
  zillow: [log_days_to_pending]
files:
- name: County_mean_doz_pending_uc_sfrcondo_sm_month.csv
  url: https://files.zillowstatic.com/research/public_csvs/mean_doz_pending/County_mean_doz_pending_uc_sfrcondo_sm_month.csv
  sha256: null
