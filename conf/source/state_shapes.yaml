# State outlines, for maps.
credit: U.S. Census Bureau, 2018 cartographic boundary files.
reader: catgrid.counties.sources.geography.shapes
files:
- name: cb_2018_us_state_20m.zip
  url: https://www2.census.gov/geo/tiger/GENZ2018/shp/cb_2018_us_state_20m.zip
  copy: https://raw.githubusercontent.com/WestHealth/pydataglobal-2021/9c75f0bd11c4a4f64139dfe55471181802f2eabf/data/cb_2018_us_state_20m.zip
  sha256: 95902e4cda23f5f403e576d1bcd0e54a0f453d9b81893b080f4c15029302e348
