find_package(Python 3.11 REQUIRED COMPONENTS Interpreter Development.Module)
execute_process(COMMAND ${Python_EXECUTABLE} -m nanobind --cmake_dir OUTPUT_VARIABLE nanobind_ROOT
  OUTPUT_STRIP_TRAILING_WHITESPACE COMMAND_ERROR_IS_FATAL ANY)
set(CMAKE_UNITY_BUILD OFF)
find_package(nanobind CONFIG REQUIRED)

# The package is put together in the build folder, from where the tests import it.
set(package ${CMAKE_CURRENT_BINARY_DIR}/lupi)
nanobind_add_module(_core NB_SUPPRESS_WARNINGS NOMINSIZE bindings.cpp)
target_link_libraries(_core PRIVATE lupi_learn)
target_compile_definitions(_core PRIVATE LUPI_VERSION="${PROJECT_VERSION}")
set_target_properties(_core PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${package} INSTALL_RPATH "$ORIGIN")

file(GLOB sources CONFIGURE_DEPENDS lupi/*.py lupi/py.typed)
add_custom_command(OUTPUT ${package}/_estimators.py DEPENDS _core write_estimators.py ${sources} VERBATIM
  COMMAND ${CMAKE_COMMAND} -E copy ${sources} ${package}
  COMMAND ${Python_EXECUTABLE} ${CMAKE_CURRENT_SOURCE_DIR}/write_estimators.py ${package})
add_custom_target(lupi_python ALL DEPENDS ${package}/_estimators.py)

install(TARGETS _core DESTINATION lupi COMPONENT python EXCLUDE_FROM_ALL)
install(FILES ${sources} ${package}/_estimators.py DESTINATION lupi COMPONENT python EXCLUDE_FROM_ALL)

# A TBB that was fetched lies in the build folder, which will be gone, so the package takes a copy.
get_target_property(tbb_is_imported TBB::tbb IMPORTED)
cmake_path(IS_PREFIX PROJECT_BINARY_DIR "${TBB_DIR}" tbb_is_in_build_folder)
if(NOT tbb_is_imported OR tbb_is_in_build_folder)
  set_target_properties(_core PROPERTIES INSTALL_RPATH_USE_LINK_PATH OFF)
  install(FILES $<TARGET_FILE:TBB::tbb> RENAME $<TARGET_SONAME_FILE_NAME:TBB::tbb> DESTINATION lupi COMPONENT python EXCLUDE_FROM_ALL)
endif()
