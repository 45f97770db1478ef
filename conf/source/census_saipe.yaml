# Poverty and median household income.
# `late` lists years that came out after the usual lag, with the extra months.
credit: U.S. Census Bureau, Small Area Income and Poverty Estimates.
reader: catgrid.counties.sources.census.saipe
lag: 12
expires: 24
late:
- year: 2024
  months: 1
files:
- name: est09all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2009/2009-state-and-county/est09all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est09all.xls
  sha256: 426aabb6cd4da157791e73cc9a00c17a020928e63613355f1c6843763b413e9f
  year: 2009
- name: est10all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2010/2010-state-and-county/est10all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est10all.xls
  sha256: 48fa03f3e1f221e13f3e47a72a039f77f058daed45a4de4b89f5d8031bfbc85a
  year: 2010
- name: est11all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2011/2011-state-and-county/est11all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est11all.xls
  sha256: ec5848309c2cd7ffc5bcaa766727eb89bb51030a82eab9833ba6a50f8577d16d
  year: 2011
- name: est12all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2012/2012-state-and-county/est12all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est12all.xls
  sha256: 88e8ffbd140c7f9b960fcb0f3a69921a4afb22af86794fc20418c0683c2af608
  year: 2012
- name: est13all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2013/2013-state-and-county/est13all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est13all.xls
  sha256: f6a80288f7f9fbcc9b9a0253abe0bb9d7405d231480b222d05bb02c7e2ff87b6
  year: 2013
- name: est14all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2014/2014-state-and-county/est14all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est14all.xls
  sha256: cd850301a01d8bd3a0c9edcd9cb5311195422b52589f180dbb09b5eaaa190686
  year: 2014
- name: est15all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2015/2015-state-and-county/est15all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est15all.xls
  sha256: 87b252526ff56e1a4c01823ff7c952ed7445e4f5cdd7f80cd01a81411ba8d4d3
  year: 2015
- name: est16all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2016/2016-state-and-county/est16all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est16all.xls
  sha256: a4498b25bce290c9ccb60e9ef62817805ac6297bf2f5b5de03ace100910fad64
  year: 2016
- name: est17all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2017/2017-state-and-county/est17all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est17all.xls
  sha256: 64ca6063ebe3cd19b6561f18e2870fd85919c01e2f31999dbcc7f1911222b2b0
  year: 2017
- name: est18all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2018/2018-state-and-county/est18all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est18all.xls
  sha256: d200cb05df69ec7607e17c6302740952244abb36736e8e44ae36184636027e38
  year: 2018
- name: est19all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2019/2019-state-and-county/est19all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est19all.xls
  sha256: 229d90cb3e051702070518f960d8800de8e37071f2cf7bd138b3814fbdd4176d
  year: 2019
- name: est20all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2020/2020-state-and-county/est20all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est20all.xls
  sha256: 7c054c7ebab21659c94dcc3b6973d96a36004d450531ef6041e2306b0a5ea4fa
  year: 2020
- name: est21all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2021/2021-state-and-county/est21all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est21all.xls
  sha256: 81f8e4c443edb21b6ee9c3efb51df204e54f18a74539558a32c6d4590488153e
  year: 2021
- name: est22all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2022/2022-state-and-county/est22all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est22all.xls
  sha256: 53fc850c59ba9cfcf7d140a41898553bd5b17995b4c36b54d30d0c84f6c0f176
  year: 2022
- name: est23all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2023/2023-state-and-county/est23all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est23all.xls
  sha256: 16eb11cc0cb61753d7905a38e67ebff6d05bf8e6f11b4959501e13d49835acfc
  year: 2023
- name: est24all.xls
  url: https://www2.census.gov/programs-surveys/saipe/datasets/2024/2024-state-and-county/est24all.xls
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/9beb127d9a77108678f066e911fa2f98d8dc8a0f/data/county/saipe-est24all.xls
  sha256: cb52c47d75c171a331fe3c6705f2c6290547e7cd9a60b4f77e550b4916fc8acc
  year: 2024
