find_package(OpenCV REQUIRED COMPONENTS core imgproc)

target_sources(lupi_pipeline PRIVATE copies.cpp copy_sets.cpp fingerprint.cpp likeness.cpp neighbours.cpp
  picture_search.cpp plane.cpp row_search.cpp)
target_link_libraries(lupi_pipeline PRIVATE ${OpenCV_LIBS})
