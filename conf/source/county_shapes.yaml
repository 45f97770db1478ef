# County outlines, for maps.
credit: U.S. Census Bureau, 2018 cartographic boundary files.
reader: catgrid.counties.sources.geography.shapes
files:
- name: cb_2018_us_county_20m.zip
  url: https://www2.census.gov/geo/tiger/GENZ2018/shp/cb_2018_us_county_20m.zip
  copy: https://raw.githubusercontent.com/WestHealth/pydataglobal-2021/9c75f0bd11c4a4f64139dfe55471181802f2eabf/data/cb_2018_us_county_20m.zip
  sha256: 0ce044796b2a605931f95191935d3231b738edd379edf67b091a395b92a22216
