# The training frameworks that tests/frameworks runs against, built for the CPU.
channels:
  - conda-forge
  - nodefaults
dependencies:
  - python=3.11
  - pytorch-cpu
  - lightning
  - transformers
  - accelerate
  - hydra-core
  - torchdata
  - pytest
  - pytest-xdist
