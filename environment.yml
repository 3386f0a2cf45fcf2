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
  - ffmpeg=8.*=lgpl*  # The LGPL builds leave out x264 and x265, whose licence would bind the whole program.
  - libheif=*=lgpl*
  - libsentencepiece
  - libtiff
  - libutf8proc
  - openssl
  - vlfeat
  - eigen=5.*
  - catch2=3.*
  - onednn
  - libmatio
  - libzip
  - cli11
  - inja>=3.5
  - toml11=4.*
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
