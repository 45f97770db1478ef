# @package _global_
# Thirty public tables, each from a copy at a fixed commit, or else from `mirror`.
# `held_apart` marks those on which no default of catgrid was chosen.
defaults:
  - /task@task.amazon: table
  - /task@task.bank_marketing: table
  - /task@task.coil2000_caravan: table
  - /task@task.credit_g: table
  - /task@task.hotel_cancellations: table
  - /task@task.internet: table
  - /task@task.kick: table
  - /task@task.online_shoppers: table
  - /task@task.vehicle_coupon: table
  - /task@task.comics_alignment: table
  - /task@task.contraceptive_choice: table
  - /task@task.diabetes130: table
  - /task@task.splice: table
  - /task@task.student_dropout: table
  - /task@task.video_games: table
  - /task@task.ames: table
  - /task@task.australia_imports: table
  - /task@task.car_msrp: table
  - /task@task.craft_beers: table
  - /task@task.diamonds: table
  - /task@task.fuel_economy: table
  - /task@task.hotel_rates: table
  - /task@task.inst_eval: table
  - /task@task.king_county: table
  - /task@task.maize_trials: table
  - /task@task.medical_charges_ca: table
  - /task@task.nls_wages: table
  - /task@task.nyc_flights: table
  - /task@task.salaries: table
  - /task@task.wine_com_prices: table
  - _self_
encodings:
  - none
  - ordinal
  - frequency
  - hashed
  - one_hot
  - target_holdout
  - target_stat
  - target_cv
  - random_effects
  - target_cross
  - embedding
  - text
  - mixed
models:
  - cart
  - oblivious
  - cart_forest
  - oblivious_forest
  - cart_boosted
  - oblivious_boosted
  - linear
  - mlp
  - net
cells:
  # Each library's own handling, and one-hot to hold it against.
  - [native, xgboost]
  - [native, catboost]
  - [one_hot, xgboost]
  - [one_hot, catboost]
  # For the comparison with published studies. target_greedy leaks, and is in no ranking.
  - [random_effects, xgboost]
  - [target_greedy, cart]
encoding: # as in `catgrid compare`
  target_stat: { weighted: true }
  embedding:
    network: ${model.net}
max_rows: 10000 # null for every row
folds: 2
seeds: [0]
blend: false
explain: false
report:
  kind: tables
  title: Encodings and models on public tables
tasks:
  - amazon
  - bank_marketing
  - coil2000_caravan
  - credit_g
  - hotel_cancellations
  - internet
  - kick
  - online_shoppers
  - vehicle_coupon
  - comics_alignment
  - contraceptive_choice
  - diabetes130
  - splice
  - student_dropout
  - video_games
  - ames
  - australia_imports
  - car_msrp
  - craft_beers
  - diamonds
  - fuel_economy
  - hotel_rates
  - inst_eval
  - king_county
  - maize_trials
  - medical_charges_ca
  - nls_wages
  - nyc_flights
  - salaries
  - wine_com_prices
task:
  amazon:
    credit: Amazon employee access, by Amazon through Kaggle.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/narsym/Amazon-Employee-Access-challenge/45026369fe51714854fc13df543cf0d65e84f30b/amazon-employee-access-challenge.zip
      member: train.csv
      sha256: c50b119438fb8c8e84b2ddb9c0a28c76cb01afa3dc78b920cfea36eb506843a7
    table:
      path: amazon_employee_access.csv
      target: ACTION
      categorical: ["*"]
  bank_marketing:
    credit: Bank marketing, from the UCI repository (doi:10.24432/C5K306).
    licence: CC BY 4.0
    validation: folds
    download:
      url: https://raw.githubusercontent.com/pycaret/datasets/6999ad055606031b6c24d26e5a0ed71fede11f5f/data/common/bank.csv
      sha256: 2b100ec58183c55e10316f60f3a4433c0886d2943be7e09afc4529321c64fd60
    table:
      path: bank_marketing.csv
      target: deposit
      drop: [duration, day, month]
  coil2000_caravan:
    credit: Caravan insurance, from the CoIL Challenge 2000 through R's ISLR.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/ISLR/Caravan.csv
      sha256: 785be82cdfea57df561296dd88f07a8ab7a0676976ac902c6cc66b8104d87838
    table:
      path: coil2000_caravan.csv
      target: Purchase
      drop: [rownames]
      categorical: [MOSTYPE, MOSHOOFD]
  credit_g:
    credit: German credit, from the UCI repository (doi:10.24432/C5NC77).
    licence: CC BY 4.0
    validation: folds
    download:
      url: https://raw.githubusercontent.com/datasets/openml-datasets/33fdb1a80bb44d92180fba7af46ef0622d54e52b/data/credit-g/credit-g.csv
      sha256: 7e4a89f3f4fd64675a84da5fd4be8b58111455137dfe735e7e1969d9be3eb836
    table:
      path: credit_g.csv
      target: class
  hotel_cancellations:
    credit: Hotel bookings, by Antonio et al. 2019, Data in Brief 22.
    licence: CC BY 4.0
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/huahanqi/562_Final_Project/b132cf757bf9600e2ddb49527e612bfecccb9e00/hotel_bookings.csv.zip
      member: hotel_bookings.csv
      sha256: 7c2ae42a7353905ea136e5c2287f17c92c5435826598bfbb8491c6f0c7b1fc06
    table:
      path: hotel_cancellations.csv
      target: is_canceled
      drop:
        - reservation_status
        - reservation_status_date
        - assigned_room_type
        - booking_changes
        - required_car_parking_spaces
        - country
      categorical: [agent, company]
  internet:
    credit: Internet usage, from Georgia Tech's GVU survey through the UCI KDD archive.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/scikit-learn-contrib/category_encoders/ba55132abced2a47e0c13f7a486a95fb6291130d/examples/benchmarking_large/datasets/article/internetusage.csv
      sha256: 8fbd6ef3aeb07cb5af12c0c7b4c53a4df8c8f2e88830b6dbdc40e662ecf600cf
    table:
      path: kdd_internet_usage.tsv
      target: Who Pays for Access_Work
      drop: [Willingness to Pay Fees, Years on Internet, who]
  kick:
    credit: Don't Get Kicked, by Carvana through Kaggle.
    licence: public domain, according to TabArena
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/vidyasagarsadhanala/carvana_lemons/0ef2d5a7876ceab3ee4a1accac2ad7b9cbee4f63/data/training.zip
      member: training.csv
      sha256: d21f5285e91e6e7534a9d5c44781a6e22f9948c3c775b06fb1ed97a9101ccb35
    table:
      path: kick.csv
      target: IsBadBuy
      drop: [RefId]
      categorical: [WheelTypeID, BYRNO, VNZIP1]
      time: PurchDate
  online_shoppers:
    credit: Online shoppers' intention, from the UCI repository (doi:10.24432/C5F88Q).
    licence: CC BY 4.0
    validation: folds
    download:
      url: https://raw.githubusercontent.com/remijul/dataset/2932bc420070530ea009719fad7dd688d3a3bb61/online_shoppers_intention.csv
      sha256: 9895055fb6c7b5376c93a850c2707522646a1cadf234cdc687fcc38a2cde180b
    table:
      path: online_shoppers.csv
      target: Revenue
      categorical: [OperatingSystems, Browser, Region, TrafficType]
  vehicle_coupon:
    credit: In-vehicle coupons, from the UCI repository (doi:10.24432/C5GS4P).
    licence: CC BY 4.0
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/76bubble/DATA3010/ca9faa24634f44e3c1e36fa038bd7ad02b41ef88/in-vehicle-coupon-recommendation.csv
      sha256: e5afc26a09b764448e5695376e5443283ab2d7d4954f87d76c0fff9ab4c7554b
    table:
      path: vehicle_coupon.csv
      target: "Y"
      drop: [toCoupon_GEQ5min]
  comics_alignment:
    credit: Comic characters, by FiveThirtyEight from the Marvel and DC wikis, through R's openintro.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/openintro/comics.csv
      sha256: e3e2403392a17b1d363a315f3ea8788201c16f5fb7c91e21ba50f050ecdf9636
    table:
      path: comics_alignment.csv
      target: align
      drop: [rownames]
  contraceptive_choice:
    credit: Contraceptive method choice, from a 1987 survey in Indonesia through the UCI repository.
    licence: ODC-PDDL, as the copy states
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/datasets/openml-datasets/33fdb1a80bb44d92180fba7af46ef0622d54e52b/data/cmc/cmc.csv
      sha256: 0279e13bbb89a59f117ecd667038f8276d58d7d03d6c7aeff3dbd84f1a5ba225
    table:
      path: contraceptive_choice.csv
      target: Contraceptive_method_used
      categorical:
        - Wifes_education
        - Husbands_education
        - Husbands_occupation
        - Standard-of-living_index
  diabetes130:
    credit: Diabetes in 130 US hospitals, from the UCI repository (doi:10.24432/C5230J).
    licence: CC BY 4.0
    validation: folds
    download:
      url: https://raw.githubusercontent.com/swatia600/MyDiabetesCare/d350d3a73013880bc3e30cff60acc783292cab32/data/dataset_diabetes.zip
      member: dataset_diabetes/diabetic_data.csv
      sha256: 0689e7ec031237dc63031b938805c48377748761a3b26acab621567afa24df97
    table:
      path: diabetes130.csv
      target: readmitted
      drop: [encounter_id, examide, citoglipton]
      categorical: [admission_type_id, discharge_disposition_id, admission_source_id]
      group: patient_nbr
  splice:
    credit: Splice-junction gene sequences, from the UCI repository (doi:10.24432/C5M888).
    licence: CC BY 4.0
    validation: folds
    download:
      url: https://raw.githubusercontent.com/DockingBlade/Gene-Sequencing-/ed4935108cf358b3afb1f5128f7f9b45b9bd7eb6/splice.csv
      sha256: c9bab881f0b459e73a1cb97777600f56b13c02c86307edf0d3fec1fb0572cd29
    table:
      path: splice.csv
      target: Label
      drop: [Donor]
  student_dropout:
    credit: Student dropout and success, from the UCI repository (doi:10.24432/C5MC89).
    licence: CC BY 4.0
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/jusdiego/Data-Science/303fa39e3c2e63ebb14bc0d92e5abba3ef2fc1fe/predict%2Bstudents%2Bdropout%2Band%2Bacademic%2Bsuccess.zip
      member: data2.csv
      sha256: 3ef126de5cefff26eb11fbb4237f1a1401cb64b488e2f1d598c23cedeb4c45ae
    table:
      path: student_dropout.csv
      target: Target
      categorical:
        - Marital status
        - Application mode
        - Course
        - Previous qualification
        - Nacionality
        - Mother's qualification
        - Father's qualification
        - Mother's occupation
        - Father's occupation
  video_games:
    credit: Video game sales from vgchartz.com, through Kaggle.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/ItsKong/vgsales.csv/e5eb474da2cc555a51d08cba1d8972233358a270/vgsales.csv
      sha256: e2076095ffcae2a92dbc6de6ecbd54455ee034bb38da550b2dc385e9265d4ebe
    table:
      path: video_game_sales.csv
      target: Genre
      drop: [Rank]
  ames:
    credit: Ames housing, by De Cock 2011 from the Ames assessor, through R's openintro.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/openintro/ames.csv
      sha256: c1cb43a02ef44910669a56fb2823f48f3520ab4bea122cca10e581fe73182dd8
    table:
      path: ames.csv
      target: price
      drop: [rownames, Order, PID]
      categorical: [MS.SubClass]
  australia_imports:
    credit: Australia's imports, from UNdata's commodity trade, through Simchoni and Rosset, and Sigrist.
    licence: free to copy with a citation, by UNdata's terms
    validation: folds
    download:
      url: https://raw.githubusercontent.com/fabsig/Compare_ML_HighCardinality_Categorical_Variables/ed7b764fe5527cbacd633e064cfabecf5191b8e3/data/au_anual_import_commodity.csv.gz
      sha256: 41973483b87cdc1c2e2fbd0777b2d9c96fecabd14e2ad912aebca1bdd9008d6a
    table:
      path: australia_imports.csv.gz
      target: trade_usd
      metric: rmsle # a few huge targets would decide the RMSE
      drop: [commodity_id, t]
      time: year
  car_msrp:
    credit: Car features and prices from Edmunds, through Kaggle.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/alexeygrigorev/mlbookcamp-code/db3a803512b2c2ee51e818f2a9a12223ff2bf356/chapter-02-car-price/data.csv
      sha256: 26e39d3e902246d01a93ae390f51129a288079aefad2cb3292751a262ffd62d8
    table:
      path: car_msrp.csv
      target: MSRP
      metric: rmsle # a few huge targets would decide the RMSE
  craft_beers:
    credit: Craft beers from CraftCans.com, through Kaggle.
    licence: not stated
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/plotly/datasets/0c447c47b757ad74edecab31f0d72f849d2e67c2/beers.csv
      sha256: bda3f35f05bf20c8103c8d56fa92fced1abe7174a8964d9548638ebef30c7534
    table:
      path: craft_beers.csv
      target: abv
      drop: ["Unnamed: 0", count.x, count.y, id, brewery_id, style2, label]
  diamonds:
    credit: Diamond prices, from R's ggplot2.
    licence: MIT
    validation: folds
    download:
      url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/ggplot2/diamonds.csv
      sha256: 974c2ce1c1ce245508bd357ca11a7fba2b37813ecf0f1158808a9249ebff67a1
    table:
      path: diamonds.csv
      target: price
      drop: [rownames]
  fuel_economy:
    credit: Fuel economy, by the US EPA through R's fueleconomy.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/gagolews/teaching-data/0a4424b1215b4f979952c3ba9450baaa79471cd2/hadley/fueleconomy_vehicles.csv.gz
      sha256: 9984a2c9c30525e91f2600277d3340fdffc82cca4c9d2f734863eea4c134e022
    table:
      path: fuel_economy.csv.gz
      target: hwy
      drop: [id, cty]
      time: year
  hotel_rates:
    credit: Hotel rates, by Antonio et al. 2019, through R's modeldata.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/modeldata/hotel_rates.csv
      sha256: 95cbaa8737181fb7dfc340655f37d52cd3e5ebbc0716407705f43ee83ecbf2a4
    table:
      path: hotel_rates.csv
      target: avg_price_per_room
      drop: [rownames, arrival_date_num]
      time: arrival_date
  inst_eval:
    credit: Lecture evaluations at ETH Zurich, through R's lme4.
    licence: not stated
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/lme4/InstEval.csv
      sha256: 13498ab015df1c2c2af465d13965cca0e91868029b0e4328557b3c709cddf476
    table:
      path: inst_eval.csv
      target: "y"
      task: regression
      drop: [rownames]
      categorical: [s, d, dept]
  king_county:
    credit: House sales in King County, Washington, through Kaggle.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/DuyenNA/House-Sale-in-King-Country-USA/4e9a62d1ce2fa554b4e5e12fca042483fcded2be/kc_house_data.csv
      sha256: 53a147f569b3c933920851054c1591b152b89384a23b4401fc8bd26728bb10bf
    table:
      path: king_county_house_sales.csv
      target: price
      drop: [id, year, month, month_year]
      categorical: [zipcode]
      time: date
  maize_trials:
    credit: Texas AgriLife corn trials, by Barrero 2013, through R's agridat.
    licence: MIT (package; data used with permission)
    validation: folds
    download:
      url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/agridat/barrero.maize.csv
      sha256: 7ecfbe18cec6dc5730c22fee41a19f8580ee6c1d480dd93ab028269c99d5a6e8
    table:
      path: maize_trials.csv
      target: yield
      drop: [rownames, daystoflower, plantheight, earheight, lodged, moisture, testweight]
  medical_charges_ca:
    credit: Inpatient charges of California's hospitals, by the US CMS.
    licence: not stated
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/plotly/datasets/0c447c47b757ad74edecab31f0d72f849d2e67c2/dash-sample-apps/dash-medical-provider-charges/data/processed/df_CA_lat_lon.csv
      sha256: 18872fff34830355b8345e8377a8c25e2cf3e670ac814ffc051311346ce494b8
    table:
      path: medical_charges_ca.csv
      target: Average Total Payments
      metric: rmsle # a few huge targets would decide the RMSE
      drop:
        - Average Covered Charges
        - Average Medicare Payments
        - Provider State
        - Provider Street Address
      categorical: [Provider Id, Provider Zip Code]
  nls_wages:
    credit: Wages from the US National Longitudinal Survey, through Stata and Sigrist.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/fabsig/Compare_ML_HighCardinality_Categorical_Variables/ed7b764fe5527cbacd633e064cfabecf5191b8e3/data/wages.csv.gz
      sha256: 2779655d7fc537d3faa1eaf173633762b59207d16ce7e99cdb6e7e3e652a3daf
    table:
      path: nls_wages.csv.gz
      target: ln_wage
      categorical: [idcode]
      time: t
  nyc_flights:
    credit: Flights from New York, by the US BTS, through R's nycflights13 and openintro.
    licence: not stated
    validation: folds
    report: { held_apart: true }
    download:
      url: https://raw.githubusercontent.com/vincentarelbundock/Rdatasets/1dcc2bf5f955cc1224a3e1307256e1fe86b68dae/csv/openintro/nycflights.csv
      sha256: 8113fb0ed79d21c77a8209f85105edaaeef0318c3f60e65e08922c4f88cc34da
    table:
      path: nyc_flights.csv
      target: arr_delay
      drop: [rownames, year, arr_time, air_time]
      categorical: [flight]
  salaries:
    credit: Employee salaries of Montgomery County, Maryland, through OpenML.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/skrub-data/skrub-data-files/c2d705ca6983cbcd99f20478aad120137107390b/employee_salaries.zip
      member: employee_salaries/employee_salaries.csv
      sha256: 3c4f783641b55b5747b7a2ea9582ed421300bb6e5a1c177dca26c211da06abee
    table:
      path: employee_salaries.csv
      target: current_annual_salary
      drop: [department, date_first_hired]
  wine_com_prices:
    credit: Wine prices from wine.com, through Kaggle and CARTE.
    licence: not stated
    validation: folds
    download:
      url: https://raw.githubusercontent.com/soda-inria/carte/f54690da4cddbedd1e1a9113a312f85783d2c125/data/single_tables/wine_dot_com_prices.parquet
      sha256: 6e5ed07d4c15423708b008f1e46bf4cb4044d0983b94b41d7b3518e7bcd78103
    table:
      path: wine_com_prices.parquet
      target: Prices
