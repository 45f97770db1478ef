# Annual unemployment rate, 2000-2023.
credit: USDA Economic Research Service, from the Local Area Unemployment Statistics of the U.S. Bureau of Labor Statistics.
reader: catgrid.counties.sources.usda.unemployment
lag: 4
expires: 24
files:
- name: Unemployment2023.xlsx
  url: https://www.ers.usda.gov/media/5494/unemployment-and-median-household-income-for-the-united-states-states-and-counties-2000-23.xlsx
  sha256: null
