# What CI needs beyond Debian's packages: the Python linter, NVIDIA's NVML header and stub library,
# and what builds the wheel.
channels:
  - conda-forge
dependencies:
  - python=3.12
  - cuda-nvml-dev
  - pip
  - pybind11
  - ruff=0.16
  - scikit-build-core
