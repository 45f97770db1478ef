# GDP in current dollars, since the base year of real GDP changes between releases.
# `late` lists years that came out after the usual lag, with the extra months.
credit: U.S. Bureau of Economic Analysis, GDP by county (CAGDP1).
reader: catgrid.counties.sources.bea.read
options:
  table: CAGDP1
  lines:
    gdp: 3
lag: 12
expires: 24
late:
- year: 2024
  months: 2
files:
- name: CAGDP1.zip
  url: https://apps.bea.gov/regional/zip/CAGDP1.zip
  sha256: null
