find_package(libjpeg-turbo 3 REQUIRED GLOBAL)
find_package(OpenCV REQUIRED COMPONENTS videoio)

target_sources(lupi_extract PRIVATE flow.cpp formats.cpp image.cpp image_metadata.cpp libraries.cpp network_input.cpp
  pictures.cpp video.cpp)
target_link_libraries(lupi_extract PRIVATE libjpeg-turbo::turbojpeg ${OpenCV_LIBS})
