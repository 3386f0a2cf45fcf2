find_package(Catch2 3 REQUIRED)

add_executable(lupi_tests
  core/csv_test.cpp core/safetensors_test.cpp core/text_test.cpp
  learn/bottleneck_test.cpp learn/divergence_test.cpp learn/hinge_test.cpp learn/methods_test.cpp
  learn/splits_test.cpp)
target_link_libraries(lupi_tests PRIVATE lupi::learn Catch2::Catch2WithMain)
add_test(NAME unit COMMAND lupi_tests)

if(LUPI_VISION)
  find_package(OpenCV REQUIRED COMPONENTS core dnn imgcodecs imgproc)
  find_library(VLFEAT vl REQUIRED)
  target_sources(lupi_tests PRIVATE extract/descriptors_test.cpp extract/recipe_test.cpp pipeline/store_test.cpp)
  target_link_libraries(lupi_tests PRIVATE lupi::pipeline ${OpenCV_LIBS} ${VLFEAT})

  add_executable(lupi_probe probe.cpp)
  target_link_libraries(lupi_probe PRIVATE lupi::extract lupi::learn ${OpenCV_LIBS})
endif()
