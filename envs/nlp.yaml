# Reading books, counting their grammar, and all else that `score` does, so that it needs no other env.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - pip=26.2.1
  - spacy=3.8.16
  - thinc=8.3.13
  - spacy-model-en_core_web_sm=3.8.0
  - libblas=*=*openblas
  - numpy=2.5.4
  - scipy=1.18.1
  - pandas=3.0.6
  - pyarrow=25.0.0
  - scikit-learn=1.9.1
  - statsmodels=0.15.0
  - matplotlib-base=3.11.2
  - pydantic=2.14.1
  - openpyxl=3.1.5
  - jinja2=3.1.6
  - lxml=6.1.3
  - pooch=1.9.0
  - requests=2.34.2
  - threadpoolctl=3.7.0
  - pip:
      - chardet==7.8.0
      - indexed-bzip2==2.1.0
      - py-rattler==0.30.0
      - pypdfium2==5.16.1
      - striprtf==0.0.35
