# Zillow Home Value Index.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: home_value
lag: 0
expires: 3
files:
- name: County_Zhvi_AllHomes.csv
  url: https://raw.githubusercontent.com/muoyo/dc-metro-housing/e6f58b9d6bee56375010fe90e4dc26dddb868bea/data/County_Zhvi_AllHomes.csv
  sha256: 775d767b30a37e8b8cfca6624c811745067565d83fd42473c916ab260ece9889
