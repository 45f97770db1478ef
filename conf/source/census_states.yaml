# Each state's division and region.
credit: U.S. Census Bureau, region and division codes.
reader: catgrid.counties.sources.geography.states
files:
- name: state-geocodes-v2011.xls
  url: https://www2.census.gov/programs-surveys/popest/geographies/2011/state-geocodes-v2011.xls
  sha256: 65bb93c1061fab4c6d47d45476146e46b3752f352b226348de21113231400fa2
