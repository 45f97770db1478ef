# The table of states, divisions and regions is part of catgrid, so listing this fetches nothing.
credit: U.S. Census Bureau, region and division codes.
reader: catgrid.counties.sources.geography.states
files: []
