# All that builds jobwarden without root; docs/install.md has the commands.
name: jobwarden
channels:
  - conda-forge
  - nodefaults
dependencies:
  - binutils
  - cmake
  - cxx-compiler
  - ninja
  - nodejs  # Its npm fetches uPlot.
  - patchelf  # For the archive.
  - pkg-config

  - cereal
  - cli11
  - cpp-expected
  - fmt
  - libabseil
  - libcurl
  - libmicrohttpd
  - libpq
  - libsqlite
  - libutf8proc
  - muparser
  - nlohmann_json
  - rapidjson
  - tomlplusplus
  - zlib
  - zstd

  # For the Python package.
  - pip
  - pybind11
  - python>=3.10
  - scikit-build-core
