# Hosted models, model downloads, and the steps around generation that need no model.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - pip=26.2.1
  - pydantic=2.14.1
  - jinja2=3.1.6
  - pyyaml=6.0.3
  - openpyxl=3.1.5
  - pip:
      - chardet==7.8.0
      - huggingface-hub==2.9.0
      - openai==3.77.0
      # Without torch. It says which architectures can be loaded, before their weights are downloaded.
      - transformers==5.27.1
