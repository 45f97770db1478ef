# Establishments and employees; 14 MB a year. An export from data.census.gov is read too.
credit: U.S. Census Bureau, County Business Patterns.
reader: catgrid.counties.sources.census.business_patterns
lag: 18
expires: 24
feeds:
  cbp: [log_establishments_per_person, log_employees_per_person]
files:
- name: cbp08co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2008/cbp08co.zip
  sha256: null
  year: 2008
- name: cbp09co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2009/cbp09co.zip
  sha256: null
  year: 2009
- name: cbp10co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2010/cbp10co.zip
  sha256: null
  year: 2010
- name: cbp11co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2011/cbp11co.zip
  sha256: null
  year: 2011
- name: cbp12co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2012/cbp12co.zip
  sha256: null
  year: 2012
- name: cbp13co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2013/cbp13co.zip
  sha256: null
  year: 2013
- name: cbp14co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2014/cbp14co.zip
  sha256: null
  year: 2014
- name: cbp15co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2015/cbp15co.zip
  sha256: null
  year: 2015
- name: cbp16co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2016/cbp16co.zip
  sha256: null
  year: 2016
- name: cbp17co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2017/cbp17co.zip
  sha256: null
  year: 2017
- name: cbp18co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2018/cbp18co.zip
  sha256: null
  year: 2018
- name: cbp19co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2019/cbp19co.zip
  sha256: null
  year: 2019
- name: cbp20co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2020/cbp20co.zip
  sha256: null
  year: 2020
- name: cbp21co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2021/cbp21co.zip
  sha256: null
  year: 2021
- name: cbp22co.zip
  url: https://www2.census.gov/programs-surveys/cbp/datasets/2022/cbp22co.zip
  sha256: null
  year: 2022
