# The SQLite of RHEL 9, which is the oldest that the store works with.
channels:
  - conda-forge
dependencies:
  - sqlite=3.34.0
