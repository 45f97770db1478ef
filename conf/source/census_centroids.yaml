# Each county's centre of population.
credit: U.S. Census Bureau, 2020 centers of population.
reader: catgrid.counties.sources.geography.centroids
feeds:
  centroids: [latitude, longitude]
files:
- name: CenPop2020_Mean_CO.txt
  url: https://www2.census.gov/geo/docs/reference/cenpop2020/county/CenPop2020_Mean_CO.txt
  copy: https://raw.githubusercontent.com/jedediahpidareese-coder/firearms-regulation-map/23138a299c47d00898f29d5a655700d08f02094d/data/county/CenPop2020_Mean_CO.txt
  sha256: 4f754a3bda9714e5820d73bfac44ef1dab2b8c371f6c136305474cda7a752014
