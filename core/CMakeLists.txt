lupi_library(core csv.cpp digest.cpp files.cpp labels.cpp option_table.cpp options.cpp parallel.cpp safetensors.cpp
  text.cpp)
target_link_libraries(lupi_core PUBLIC Eigen3::Eigen fmt::fmt-header-only lupi_boost nlohmann_json::nlohmann_json
  PRIVATE lupi_xxhash TBB::tbb)
# Every target of lupi's own inherits these, because Eigen's alignment depends on the instruction set.
if(CMAKE_SYSTEM_PROCESSOR MATCHES "x86_64|AMD64")
  target_compile_options(lupi_core PUBLIC -mavx2 -mfma)
endif()
target_compile_definitions(lupi_core PUBLIC EIGEN_DONT_PARALLELIZE)
