find_package(libheif REQUIRED GLOBAL)
find_package(libjpeg-turbo 3 REQUIRED GLOBAL)
find_package(OpenCV REQUIRED COMPONENTS videoio)  # Writes the demo's videos.
find_package(TIFF 4.5 REQUIRED GLOBAL)
find_path(FFMPEG_HEADERS libavformat/avformat.h REQUIRED)
foreach(library avformat avcodec swscale avutil)
  find_library(FFMPEG_${library} ${library} REQUIRED)
  target_link_libraries(lupi_extract PRIVATE ${FFMPEG_${library}})
endforeach()

target_include_directories(lupi_extract SYSTEM PRIVATE ${FFMPEG_HEADERS})
target_link_libraries(lupi_extract PRIVATE heif libjpeg-turbo::jpeg TIFF::TIFF ${OpenCV_LIBS})
