include(GNUInstallDirs)

set(CMAKE_CXX_SCAN_FOR_MODULES OFF)
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
cmake_path(GET CMAKE_CURRENT_LIST_DIR PARENT_PATH LUPI_ROOT)
set(CMAKE_BUILD_RPATH ${CMAKE_LIBRARY_OUTPUT_DIRECTORY})
set(CMAKE_INSTALL_RPATH "$ORIGIN/../${CMAKE_INSTALL_LIBDIR}")
set(CMAKE_INSTALL_RPATH_USE_LINK_PATH ON)
add_compile_options(-Wall -Wextra)
if(NOT CMAKE_BUILD_TYPE)  # Eigen is tens of times slower without optimisation.
  add_compile_options(-O2)
  add_compile_definitions(NDEBUG)
endif()

include_directories(${LUPI_ROOT} ${LUPI_ROOT}/include)

# Declares lupi_NAME, the static library of one folder. Only lupi's own targets link these; PublicLibraries.cmake
# has the ones for other projects.
function(lupi_library name)
  add_library(lupi_${name} STATIC ${ARGN})
endfunction()
