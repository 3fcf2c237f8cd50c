# A vLLM server and its client, on NVIDIA GPUs. vLLM pins its own torch, so it shares an env with no other model code.
# It needs what llm-cuda.yaml needs, and glibc 2.31 or later.
channels:
  - conda-forge
dependencies:
  - python=3.12.15
  - pip=26.2.1
  # Triton, which torch calls on a GPU, compiles at first use.
  - c-compiler=2.0.0
  - cxx-compiler=2.0.0
  - pydantic=2.14.1
  - jinja2=3.1.6
  - openpyxl=3.1.5
  - lxml=6.1.3
  - markdown-it-py=4.2.0
  - pip:
      - accelerate==1.16.0
      - chardet==7.8.0
      - openai==3.77.0
      - peft==0.22.0
      - pypdfium2==5.16.1
      - striprtf==0.0.35
      - vllm==0.36.0
      - vllm-bnb-plugin==0.0.3
