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
  copy: https://raw.githubusercontent.com/RobertPaineBlueBear/Data-Visualization-Project/382b0e639e723d5e6dc82de128375b7a882cbb42/Raw%20Data/CAINC1.zip
  sha256: e1465c8b0e7e75f541241fe2fa64364b784dd6d2223901f9d576c4c5d49480b5
