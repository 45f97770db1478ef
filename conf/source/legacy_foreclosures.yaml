# Share of sales that were of foreclosed homes, to 2016-02.
# Zillow has retired this file, so it comes from a public copy at a fixed commit.
credit: Data provided by Zillow Group (zillow.com/research/data).
reader: catgrid.counties.sources.zillow.series
options:
  column: foreclosure_share
lag: 0
expires: 3
feeds:
  zillow: [foreclosure_share]
files:
- name: County_PctTransactionsThatArePreviouslyForeclosuredHomes_AllHomes.csv
  url: https://raw.githubusercontent.com/codybushnell/zillow/064c9b8070b6b763ded0dc04b051e8325afa8c5b/County/County_PctTransactionsThatArePreviouslyForeclosuredHomes_AllHomes.csv
  sha256: 2688ff9db603f17512508fb08486d5d3999c476b672a4a81e9d11101badb777c
