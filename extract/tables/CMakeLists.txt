find_library(LIBZIP zip REQUIRED)
find_library(MATIO matio REQUIRED)

target_sources(lupi_extract PRIVATE array.cpp feature_table.cpp formats.cpp matlab.cpp numpy.cpp)
target_link_libraries(lupi_extract PRIVATE ${LIBZIP} ${MATIO})
