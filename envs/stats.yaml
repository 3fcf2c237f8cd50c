# Statistics and figures.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - libblas=*=*openblas
  - numpy=2.5.4
  - scipy=1.18.1
  - pandas=3.0.6
  - pyarrow=25.0.0
  - scikit-learn=1.9.1
  - statsmodels=0.15.0
  - pingouin=0.7.0
  - matplotlib-base=3.11.2
  - pydantic=2.14.1
  - threadpoolctl=3.7.0
