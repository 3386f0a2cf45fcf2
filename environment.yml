name: lupi
channels:
  - conda-forge
dependencies:
  # Tools
  - cxx-compiler
  - cmake>=3.28
  - ninja
  - ccache
  - clang-tools=22.*
  - clang-22  # For the headers that clang-tidy needs.
  # Libraries
  - libtorch=2.10.*=cpu*
  - libopencv=4.13.*=headless*
  - vlfeat
  - eigen=5.*
  - catch2=3.*
  - onednn
  - libmatio
  - libzip
  - cli11
  - tomlplusplus
  - nlohmann_json
  - fmt
  - xxhash
  - tbb-devel
  - libcurl
  - openssl
  - pugixml
  - assimp
  - libboost-headers
  - libjpeg-turbo
