# The libraries that the learners need. Those of vision are found in the folders that use them.

include(${CMAKE_CURRENT_LIST_DIR}/FindOrFetch.cmake)

lupi_find_or_fetch(Eigen3 VERSION 5 TARGET Eigen3::Eigen
  URL https://gitlab.com/libeigen/eigen/-/archive/5.0.1/eigen-5.0.1.tar.gz
  SHA256 e9c326dc8c05cd1e044c71f30f1b2e34a6161a3b6ecf445d56b53ff1669e3dec)

lupi_find_or_fetch(fmt VERSION 10 TARGET fmt::fmt-header-only INCLUDE_FOLDER include DEFINE FMT_HEADER_ONLY=1
  URL https://github.com/fmtlib/fmt/archive/12.1.0.tar.gz
  SHA256 ea7de4299689e12b6dddd392f9896f08fb0777ac7168897a244a6d6085043fea)

lupi_find_or_fetch(nlohmann_json VERSION 3.11 TARGET nlohmann_json::nlohmann_json INCLUDE_FOLDER include
  URL https://github.com/nlohmann/json/archive/v3.12.0.tar.gz
  SHA256 4b92eb0c06d10683f7447ce9406cb97cd4b453be18d7279320f7b2f025c10187)

lupi_find_or_fetch(xxhash HEADER xxhash.h TARGET lupi_xxhash
  URL https://github.com/Cyan4973/xxHash/archive/v0.8.3.tar.gz
  SHA256 aae608dfe8213dfd05d909a57718ef82f30722c392344583d3f39050c7f29a80)

lupi_find_or_fetch(boost HEADER boost/version.hpp TARGET lupi_boost
  URL https://archives.boost.io/release/1.91.0/source/boost_1_91_0.tar.bz2
  SHA256 de5e6b0e4913395c6bdfa90537febd9028ea4c0735d2cdb0cd9b45d5f51264f5)

# The one library that is compiled. These options of its own apply if it is fetched.
block()
  set(CMAKE_POLICY_DEFAULT_CMP0077 NEW)
  set(CMAKE_UNITY_BUILD OFF)
  set(BUILD_SHARED_LIBS ON)
  set(TBB_STRICT OFF)
  set(TBB_TEST OFF)
  set(TBBMALLOC_BUILD OFF)
  lupi_find_or_fetch(TBB VERSION 2021 TARGET TBB::tbb COMPILED
    URL https://github.com/uxlfoundation/oneTBB/archive/refs/tags/v2023.1.0.tar.gz
    SHA256 191288b52e1e6b17198000b64d77d194bb65e791be46ebc606e9b091781e2070)
endblock()
