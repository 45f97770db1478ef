description: >-
  The sale price 12 months ahead, from its own history too, trained only on targets known at the
  first test origin. It is what a forecaster could have done, apart from later data revisions.
subject: catgrid.counties.subject
data:
  _target_: catgrid.counties.panel.tasks.forecast
split:
  _target_: catgrid.counties.years.Years
  test_years: ${test_years}
  first_year: ${first_year}
  window: ${window}
  gap: true
drop: [fred]
categories: null
scale: ratio
half_life: 12
