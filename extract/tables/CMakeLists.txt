find_library(LIBZIP zip REQUIRED)
find_library(MATIO matio REQUIRED)

target_sources(lupi_extract PRIVATE array.cpp array_table.cpp csv_table.cpp export_record.cpp formats.cpp
  libsvm_table.cpp matlab.cpp non_features.cpp numpy.cpp row_columns.cpp table_options.cpp)
target_link_libraries(lupi_extract PRIVATE ${LIBZIP} ${MATIO})
