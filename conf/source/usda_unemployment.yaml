# Annual unemployment rate, 2000-2023.
credit: USDA Economic Research Service, from the Local Area Unemployment Statistics of the U.S. Bureau of Labor Statistics.
reader: catgrid.counties.sources.usda.unemployment
lag: 4
expires: 24
feeds:
  usda: [unemployment_rate, unemployment_change]
files:
- name: Unemployment2023.xlsx
  url: https://www.ers.usda.gov/media/5494/unemployment-and-median-household-income-for-the-united-states-states-and-counties-2000-23.xlsx
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/44792bff802c7185c9618b24122514d29bd309f5/data/county/ers_unemployment_2000_2023.xlsx
  sha256: a997974255a85d8ef5d37d3e1a38719f12feff6225c6c1bf8aed974a62811fe3
