# The SQLite of RHEL 8, which the store refuses.
channels:
  - conda-forge
dependencies:
  - sqlite=3.26.0
