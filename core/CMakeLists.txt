find_path(BOOST_HEADERS boost/version.hpp REQUIRED)
find_package(Eigen3 REQUIRED NO_MODULE)
find_package(fmt REQUIRED)
find_package(nlohmann_json REQUIRED)
find_package(TBB REQUIRED GLOBAL)
find_path(XXHASH_HEADERS xxhash.h REQUIRED)

lupi_library(core csv.cpp digest.cpp files.cpp labels.cpp option_table.cpp options.cpp parallel.cpp safetensors.cpp
  text.cpp)
target_include_directories(lupi_core SYSTEM PUBLIC $<BUILD_INTERFACE:${BOOST_HEADERS}> PRIVATE ${XXHASH_HEADERS})
target_link_libraries(lupi_core PUBLIC Eigen3::Eigen fmt::fmt-header-only nlohmann_json::nlohmann_json PRIVATE TBB::tbb)
# Public, because Eigen's alignment depends on the instruction set and must agree across a program.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(lupi_core PUBLIC -mavx2 -mfma)
endif()
target_compile_definitions(lupi_core PUBLIC EIGEN_DONT_PARALLELIZE)
