# Median size of a price cut, to 2016-02.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: price_reduction
lag: 0
expires: 3
feeds:
  zillow: [price_reduction]
files:
- name: County_MedianPctOfPriceReduction_AllHomes.csv
  url: https://raw.githubusercontent.com/codybushnell/zillow/064c9b8070b6b763ded0dc04b051e8325afa8c5b/County/County_MedianPctOfPriceReduction_AllHomes.csv
  sha256: 428b6b9eb9905a269adb18801677e067d4dd5881df77079674198c3b7ed0e711
