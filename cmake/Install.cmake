include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lupi)

# Headers that include a vision library are left out.
function(lupi_install set)
  list(TRANSFORM ARGN PREPEND lupi_ OUTPUT_VARIABLE targets)
  install(TARGETS ${targets} EXPORT lupi-${set})
  install(EXPORT lupi-${set} NAMESPACE lupi:: DESTINATION ${package_folder})
  install(DIRECTORY ${ARGN} DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lupi FILES_MATCHING PATTERN "*.h"
    REGEX "/(torch|cli|protocols|media|[a-z]+_files|render\\.h)$" EXCLUDE)
endfunction()

lupi_install(learn core learn)
if(LUPI_VISION)
  lupi_install(vision models extract pipeline)
  install(FILES extract/media/libraries.h DESTINATION ${CMAKE_INSTALL_INCLUDEDIR}/lupi/extract/media)
  install(TARGETS lupi lupi_torch LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(FILES cmake/completion.bash RENAME lupi DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

# Where the libraries were found, for those who build against this installation.
cmake_path(GET BOOST_HEADERS PARENT_PATH boost_prefix)
cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST library_prefixes)
list(APPEND library_prefixes ${CMAKE_PREFIX_PATH} ${boost_prefix})
configure_package_config_file(cmake/lupiConfig.cmake.in lupiConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(lupiConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lupiConfig.cmake ${PROJECT_BINARY_DIR}/lupiConfigVersion.cmake DESTINATION ${package_folder})
