# Homes for sale, seasonally adjusted.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: listings
lag: 0
expires: 3
feeds:
  zillow: [log_listings, log_months_of_supply]
files:
- name: MonthlyListings_SSA_AllHomes_County.csv
  url: https://raw.githubusercontent.com/danielcwetherell/Movers-and-Shakers/4cdeb306f9044897429e49c2246ccfaf4f42e4e4/MonthlyListings_SSA_AllHomes_County.csv
  sha256: 07efe521f3adbf92a0bb3c5325c6b7ca1f837e3cc9e87d7b0c6dc2012a837aaa
