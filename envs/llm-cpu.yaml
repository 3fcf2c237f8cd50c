# Local models on the CPU.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - pip=26.2.1
  - pytorch=2.13.0=cpu_mkl*
  - numpy=2.5.4
  - psutil=7.2.2
  - pydantic=2.14.1
  - jinja2=3.1.6
  - openpyxl=3.1.5
  - lxml=6.1.3
  - markdown-it-py=4.2.0
  - pip:
      - accelerate==1.16.0
      - bitsandbytes==0.51.0
      - chardet==7.8.0
      - huggingface-hub==2.9.0
      - openai==3.77.0
      - peft==0.22.0
      - pypdfium2==5.16.1
      - rapidfuzz==4.0.1
      - sentence-transformers==6.3.0
      - striprtf==0.0.35
      - transformers==5.27.1
