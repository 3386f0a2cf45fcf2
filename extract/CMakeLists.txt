find_package(assimp REQUIRED)
find_package(dnnl REQUIRED)
find_package(OpenCV 4.8 REQUIRED COMPONENTS core imgcodecs imgproc video videoio)
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_package(pugixml REQUIRED)
find_package(libjpeg-turbo 3 REQUIRED)
find_library(MATIO matio REQUIRED)
find_library(LIBZIP zip REQUIRED)
find_library(VLFEAT vl REQUIRED)
find_path(VLFEAT_HEADERS vl/dsift.h REQUIRED)

lupi_library(extract
  media/flow.cpp media/image.cpp media/image_metadata.cpp media/network_input.cpp media/pictures.cpp media/render.cpp
  media/video.cpp synthetic.cpp
  descriptors/bag_of_words.cpp descriptors/dsift.cpp descriptors/encoder.cpp descriptors/kmeans.cpp
  descriptors/network_features.cpp descriptors/skeleton_features.cpp descriptors/space_time.cpp recipe.cpp
  files/array.cpp files/boxes.cpp files/feature_table.cpp files/matlab.cpp files/mesh.cpp files/numpy.cpp
  files/skeleton.cpp files/skeleton_files.cpp files/skeleton_layouts.cpp)
target_include_directories(lupi_extract SYSTEM PRIVATE ${VLFEAT_HEADERS})
target_link_libraries(lupi_extract PUBLIC lupi::core lupi::models
  PRIVATE ${LIBZIP}  # Before Assimp, which exports a zip_open of its own.
  ${OpenCV_LIBS} ${VLFEAT} assimp::assimp DNNL::dnnl OpenMP::OpenMP_CXX ${MATIO}
  libjpeg-turbo::turbojpeg pugixml::pugixml)
