# @package _global_
# Where one-hot stops paying: one category at a time, from 4 levels to a million.
defaults:
  - /task@task.county_region: geography
  - /task@task.county_division: geography
  - /task@task.county_state: geography
  - /task@task.county_metro: geography
  - /task@task.county_county: geography
  - /task@task.zip_region: zip
  - /task@task.zip_division: zip
  - /task@task.zip_state: zip
  - /task@task.zip_zip3: zip
  - /task@task.zip_zip: zip
  - /task@task.synthetic_10: synthetic
  - /task@task.synthetic_100: synthetic
  - /task@task.synthetic_1000: synthetic
  - /task@task.synthetic_10000: synthetic
  - /task@task.synthetic_100000: synthetic
  - /task@task.synthetic_1000000: synthetic
  - _self_
sources:
  - legacy_sale_price
  - legacy_home_value
  - legacy_crosswalk
  - bea_gdp
  - bea_income
  - census_population
  - census_saipe
  - usda_unemployment
  - legacy_zip_price
prefer: copy
tasks:
  - county_region
  - county_division
  - county_state
  - county_metro
  - county_county
  - zip_region
  - zip_division
  - zip_state
  - zip_zip3
  - zip_zip
  - synthetic_10
  - synthetic_100
  - synthetic_1000
  - synthetic_10000
  - synthetic_100000
  - synthetic_1000000
task:
  county_region: { categories: [region] }
  county_division: { categories: [division] }
  county_state: { categories: [state] }
  county_metro: { categories: [metro] }
  county_county: { categories: [county] }
  zip_region: { categories: [region] }
  zip_division: { categories: [division] }
  zip_state: { categories: [state] }
  zip_zip3: { categories: [zip3] }
  zip_zip: { categories: [zip] }
  synthetic_10: { data: { levels: 10 } }
  synthetic_100: { data: { levels: 100 } }
  synthetic_1000: { data: { levels: 1000 } }
  synthetic_10000: { data: { levels: 10000 } }
  synthetic_100000: { data: { levels: 100000 } }
  synthetic_1000000: { data: { levels: 1000000 } }
encodings: [one_hot, embedding, target_stat, hashed, hashed_embedding, sparse_embedding]
models: [oblivious_boosted, mlp]
encoding:
  embedding: { gradients: dense }
test_years: [2018]
seeds: [0]
blend: false
explain: false
report:
  kind: cardinality
  title: Where one-hot stops paying
