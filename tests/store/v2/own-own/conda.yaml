name: catgrid-model
channels:
- conda-forge
dependencies:
- python=3.11.7
- pip
- pip:
  - catgrid==0.1.0
  - charset-normalizer==3.5.3
  - mlflow==3.19.0
  - numpy==2.4.6
  - pandas==3.1.2
  - pyarrow==26.0.1
  - python-calamine==0.12.0
  - scikit-learn==1.9.1
