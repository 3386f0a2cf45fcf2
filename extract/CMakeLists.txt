find_package(dnnl REQUIRED)
find_package(OpenCV 4.13 REQUIRED COMPONENTS core imgcodecs imgproc video)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_library(UTF8PROC utf8proc REQUIRED)
find_library(VLFEAT vl REQUIRED)
find_path(VLFEAT_HEADERS vl/dsift.h REQUIRED)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS *.cpp)
lupi_library(extract ${sources})
target_include_directories(lupi_extract SYSTEM PRIVATE ${VLFEAT_HEADERS})
target_link_libraries(lupi_extract PUBLIC lupi_core lupi_models
  PRIVATE ${OpenCV_LIBS} ${UTF8PROC} ${VLFEAT} DNNL::dnnl OpenMP::OpenMP_CXX)

add_subdirectory(tables)  # Before geometry: Assimp exports a zip_open of its own, so libzip must be linked first.
add_subdirectory(geometry)
add_subdirectory(media)
