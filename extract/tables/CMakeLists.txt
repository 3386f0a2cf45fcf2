find_library(LIBZIP zip REQUIRED)
find_library(MATIO matio REQUIRED)

target_link_libraries(lupi_extract PRIVATE ${LIBZIP} ${MATIO})
