find_package(OpenCV REQUIRED COMPONENTS core imgcodecs imgproc)
find_library(VLFEAT vl REQUIRED)

add_executable(lupi_bench timed.cpp)
target_link_libraries(lupi_bench PRIVATE lupi_pipeline ${OpenCV_LIBS} ${VLFEAT})
