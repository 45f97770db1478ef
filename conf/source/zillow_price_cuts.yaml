# Share of listings with a price cut, from 2018.
# Zillow overwrites this file monthly.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: price_cut_share
lag: 0
expires: 3
feeds:
  zillow: [price_cut_share]
files:
- name: County_perc_listings_price_cut_uc_sfrcondo_sm_month.csv
  url: https://files.zillowstatic.com/research/public_csvs/perc_listings_price_cut/County_perc_listings_price_cut_uc_sfrcondo_sm_month.csv
  sha256: null
