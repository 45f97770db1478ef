# Population and its components of change. Only the first file has a full year for 2020.
credit: U.S. Census Bureau, Population Estimates Program.
reader: catgrid.counties.sources.census.population
lag: 3
expires: 24
files:
- name: co-est2020-alldata.csv
  url: https://www2.census.gov/programs-surveys/popest/datasets/2010-2020/counties/totals/co-est2020-alldata.csv
  copy: https://raw.githubusercontent.com/robertocanu/dm_group5/b8339e76bf90895caad26ebc0933975a83f7fa6d/data/co-est2020-alldata.csv
  sha256: 983708e1b68c8e7c4ecbef4d45137bea34ee286abe07662ccc0d6dfc6411fe83
- name: co-est2025-alldata.csv
  url: https://www2.census.gov/programs-surveys/popest/datasets/2020-2025/counties/totals/co-est2025-alldata.csv
  copy: https://raw.githubusercontent.com/jward6273/Jackson-Ward-Data-Project-3---Supporting-Materials/1e9657c64b74e9144e50e9533dda3fd81484bd9a/co-est2025-alldata.csv
  sha256: 4f5a499d851e2cb48fd7a5405e5a9235453a8a66933657aacd10df0e264f35d5
