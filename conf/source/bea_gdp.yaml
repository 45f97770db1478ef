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
feeds:
  bea: [log_gdp_per_person, gdp_growth]
files:
- name: CAGDP1.zip
  url: https://apps.bea.gov/regional/zip/CAGDP1.zip
  copy: https://raw.githubusercontent.com/RobertPaineBlueBear/Data-Visualization-Project/382b0e639e723d5e6dc82de128375b7a882cbb42/Raw%20Data/CAGDP1.zip
  sha256: 95b49283df20772ded04ea53e1142955b8ade5e7f93047c0a3dfaf403b166fe1
