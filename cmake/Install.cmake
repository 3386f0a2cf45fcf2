include(CMakePackageConfigHelpers)
set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/lupi)

install(DIRECTORY include/lupi DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(TARGETS lupi_learn_shared EXPORT lupi-learn)
install(EXPORT lupi-learn NAMESPACE lupi:: DESTINATION ${package_folder})

if(LUPI_VISION)
  install(TARGETS lupi_pipeline_shared lupi_extract_interface lupi_models_interface EXPORT lupi-vision)
  install(EXPORT lupi-vision NAMESPACE lupi:: DESTINATION ${package_folder})
  install(TARGETS lupi lupi_torch LIBRARY DESTINATION ${CMAKE_INSTALL_LIBDIR})
  install(FILES cmake/completion.bash RENAME lupi DESTINATION ${CMAKE_INSTALL_DATADIR}/bash-completion/completions)
endif()

# Where this build looked for its libraries, for those who build against the installation.
cmake_path(CONVERT "$ENV{CMAKE_PREFIX_PATH}" TO_CMAKE_PATH_LIST library_prefixes)
list(APPEND library_prefixes ${CMAKE_PREFIX_PATH} $ENV{CONDA_PREFIX})
if(EXISTS ${PROJECT_BINARY_DIR}/libraries)
  list(APPEND library_prefixes ${PROJECT_BINARY_DIR}/libraries)
endif()

configure_package_config_file(cmake/lupiConfig.cmake.in lupiConfig.cmake INSTALL_DESTINATION ${package_folder})
write_basic_package_version_file(lupiConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/lupiConfig.cmake ${PROJECT_BINARY_DIR}/lupiConfigVersion.cmake DESTINATION ${package_folder})
