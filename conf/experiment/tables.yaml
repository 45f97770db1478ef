# @package _global_
# Six public tables. Give the folder that holds them as `mirror`.
defaults:
  - /task@task.amazon: table
  - /task@task.internet: table
  - /task@task.adult: table
  - /task@task.salaries: table
  - /task@task.king_county: table
  - /task@task.video_games: table
  - _self_
tasks:
  - amazon
  - internet
  - adult
  - salaries
  - king_county
  - video_games
task:
  amazon:
    credit: Amazon employee access, by Amazon through Kaggle.
    table:
      path: amazon_employee_access.csv
      target: ACTION
      categorical: ["*"]
  internet:
    credit: Internet usage, from Georgia Tech's GVU survey through the UCI KDD archive.
    table:
      path: kdd_internet_usage.tsv
      target: Who Pays for Access_Work
      drop: [Willingness to Pay Fees, Years on Internet, who]
  adult:
    credit: Adult, by Becker and Kohavi from the 1994 US census, through the UCI repository.
    table:
      path: adult.csv
      target: target
      drop: [uci_split]
  salaries:
    credit: Employee salaries of Montgomery County, Maryland, through OpenML.
    table:
      path: employee_salaries.csv
      target: current_annual_salary
      drop: [department, date_first_hired]
  king_county:
    credit: House sales in King County, Washington, through Kaggle.
    table:
      path: king_county_house_sales.csv
      target: price
      drop: [id, year, month, month_year]
      categorical: [zipcode]
      time: date
  video_games:
    credit: Video game sales from vgchartz.com, through Kaggle.
    table:
      path: video_game_sales.csv
      target: Genre
      drop: [Rank, Name]
seeds: [0]
explain: false
report:
  kind: tables
  title: Encodings and models on six public tables
