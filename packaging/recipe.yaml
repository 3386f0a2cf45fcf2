# rattler-build build --recipe packaging/recipe.yaml
package:
  name: lupi
  version: 0.1.0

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
    - fmt
    - libboost-headers
    - libcurl
    - libjpeg-turbo
    - libmatio
    - libopencv 4.13.* headless*
    - libtorch 2.10.* cpu*
    - libzip
    - nlohmann_json
    - onednn
    - pugixml
    - tbb-devel
    - tomlplusplus
    - vlfeat
    - xxhash
  run:
    - ${{ pin_compatible('onednn') }}
    - ${{ pin_compatible('vlfeat') }}
    # For find_package(lupi).
    - eigen 5.*
    - nlohmann_json
    - tbb-devel
    - tomlplusplus

tests:
  - script:
      - lupi --version
      - lupi demo

about:
  summary: Learning with privileged information in vision
  license: MIT
  license_file: LICENSE
