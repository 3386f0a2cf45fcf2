find_package(Catch2 3 REQUIRED)

add_executable(lupi_tests
  core/csv_test.cpp core/option_table_test.cpp core/safetensors_test.cpp core/text_test.cpp
  learn/bottleneck_test.cpp learn/divergence_test.cpp learn/guide_test.cpp learn/hinge_test.cpp learn/methods_test.cpp
  learn/privileged_test.cpp learn/requirements_test.cpp learn/splits_test.cpp)
target_link_libraries(lupi_tests PRIVATE lupi_learn Catch2::Catch2WithMain)
add_test(NAME unit COMMAND lupi_tests)

add_executable(lupi_example ../examples/library/fit.cpp)
target_link_libraries(lupi_example PRIVATE lupi::learn)

if(LUPI_VISION)
  find_package(OpenCV REQUIRED COMPONENTS core dnn imgcodecs imgproc)
  find_library(VLFEAT vl REQUIRED)
  target_sources(lupi_tests PRIVATE extract/descriptors_test.cpp extract/pixels_test.cpp extract/recipe_test.cpp
    pipeline/config_test.cpp pipeline/predictor_test.cpp pipeline/queue_test.cpp pipeline/stages_test.cpp
    pipeline/store_test.cpp)
  target_link_libraries(lupi_tests PRIVATE lupi_pipeline ${OpenCV_LIBS} ${VLFEAT})

  # Every build compiles the fuzz targets, and one with libFuzzer links them.
  add_library(lupi_fuzz_targets OBJECT fuzz/targets.cpp)
  target_link_libraries(lupi_fuzz_targets PUBLIC lupi_pipeline ${OpenCV_LIBS})
  if(LUPI_FUZZ)
    foreach(target lupi_core lupi_extract lupi_models lupi_pipeline)
      target_compile_options(${target} PRIVATE -fsanitize=fuzzer-no-link)
    endforeach()
    add_executable(lupi_fuzz ../pipeline/cli/sbatch_options.cpp)
    target_link_libraries(lupi_fuzz PRIVATE lupi_fuzz_targets -fsanitize=fuzzer)
  endif()

  add_executable(lupi_predict_example ../examples/library/predict.cpp)
  target_link_libraries(lupi_predict_example PRIVATE lupi::pipeline)

  add_executable(lupi_probe probe.cpp)
  target_link_libraries(lupi_probe PRIVATE lupi_extract lupi_learn ${OpenCV_LIBS})
endif()

if(CMAKE_CXX_FLAGS_RELEASE MATCHES "sanitize=thread")
  file(GLOB threaded ../core/*.cpp ../pipeline/cache/*.cpp ../pipeline/phrases.cpp pipeline/queue_test.cpp
    pipeline/store_test.cpp)
  list(FILTER threaded EXCLUDE REGEX "parallel.cpp")
  add_executable(lupi_cache_tests ${threaded})
  target_compile_definitions(lupi_cache_tests PRIVATE LUPI_PLAIN_THREADS)
  target_link_libraries(lupi_cache_tests PRIVATE $<COMPILE_ONLY:lupi_core> Catch2::Catch2WithMain)
endif()
