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

# Declares the library lupi::NAME from its sources.
function(lupi_library name)
  add_library(lupi_${name} STATIC ${ARGN})
  add_library(lupi::${name} ALIAS lupi_${name})
  set_target_properties(lupi_${name} PROPERTIES EXPORT_NAME ${name})
  target_compile_features(lupi_${name} PUBLIC cxx_std_20)
  target_include_directories(lupi_${name} PUBLIC
    $<BUILD_INTERFACE:${LUPI_ROOT}> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}/lupi>)
endfunction()
