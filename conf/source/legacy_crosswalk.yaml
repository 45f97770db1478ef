# FIPS codes and metro areas for Zillow's region numbers.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.crosswalk
files:
- name: CountyCrossWalk_Zillow.csv
  url: https://raw.githubusercontent.com/ladew222/blsdata/733d68636ce36574451882574c815d03ac7ec05f/CountyCrossWalk_Zillow.csv
  sha256: ebfdad22e93ea0f5a5fc9bce89043a3a29947b922831872c2f09c3374524a355
