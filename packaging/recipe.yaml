# rattler-build build --recipe packaging/recipe.yaml
package:
  name: lupi
  version: 0.2.0

source:
  path: ..

build:
  script:
    - cmake -B build-conda -G Ninja ${CMAKE_ARGS} -DCMAKE_BUILD_TYPE=Release -DCMAKE_UNITY_BUILD=ON -DLUPI_TESTS=OFF
    - cmake --build build-conda --parallel ${CPU_COUNT}
    - cmake --install build-conda

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }}
    - cmake
    - ninja
  host:
    - assimp
    - cli11
    - eigen 5.*
    - ffmpeg 8.* lgpl*
    - fmt
    - inja >=3.5
    - libboost-headers
    - libcurl
    - libheif * lgpl*
    - libjpeg-turbo
    - libmatio
    - libopencv 4.13.* headless*
    - libsentencepiece
    - libtiff
    - libtorch 2.10.* cpu*
    - libutf8proc
    - libzip
    - nlohmann_json
    - openssl
    - onednn
    - pugixml
    - tbb-devel
    - toml11
    - vlfeat
    - xxhash
  run:
    # The builds without x264 and x265, whose licence would bind the whole program.
    - ffmpeg * lgpl*
    - libheif * lgpl*
    - ${{ pin_compatible('onednn') }}
    - ${{ pin_compatible('vlfeat') }}
    # For find_package(lupi).
    - eigen 5.*

tests:
  - script:
      - lupi --version
      - lupi demo

about:
  summary: Learning with privileged information in vision
  license: MIT
  license_file: LICENSE
