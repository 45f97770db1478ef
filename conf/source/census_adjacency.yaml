# Which counties share a border.
credit: U.S. Census Bureau, county adjacency file.
reader: catgrid.counties.sources.geography.adjacency
files:
- name: county_adjacency.txt
  url: https://www2.census.gov/geo/docs/reference/county_adjacency.txt
  copy: https://raw.githubusercontent.com/marcogalliani/NPS-project/5a68a67a61a3a715d877cc1c1c0e8be9056ffb77/data/county_adjacency.txt
  sha256: b6df774db9ad5b94c47036379e207dd4622e46ef22c01ca2b7603453a4901014
