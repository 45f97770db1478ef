# Personal income per person, and the population of the same areas.
# `late` lists years that came out after the usual lag, with the extra months.
credit: U.S. Bureau of Economic Analysis, personal income by county (CAINC1).
reader: catgrid.counties.sources.bea.read
options:
  table: CAINC1
  lines:
    income_per_person: 3
    bea_population: 2
lag: 12
expires: 24
late:
- year: 2024
  months: 2
files:
- name: CAINC1.zip
  url: https://apps.bea.gov/regional/zip/CAINC1.zip
  sha256: null
