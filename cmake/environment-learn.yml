name: lupi-learn
channels:
  - conda-forge
dependencies:
  - eigen=5.*
  - fmt
  - libboost-headers
  - nlohmann_json
  - tbb-devel=2021.9  # Later builds need a newer C++ library than many systems have.
  - xxhash
