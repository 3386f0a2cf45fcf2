find_package(CLI11 REQUIRED)
find_package(tomlplusplus REQUIRED)

# Protocols are data, compiled in so that the binary needs no files beside it.
file(GLOB protocols CONFIGURE_DEPENDS protocols/*.toml)
set(entries "")
foreach(file IN LISTS protocols)
  cmake_path(GET file STEM name)
  file(READ ${file} text)
  string(APPEND entries "    {\"${name}\", R\"toml(${text})toml\"},\n")
endforeach()
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${protocols})
file(CONFIGURE OUTPUT generated/protocol_texts.inc CONTENT "@entries@" @ONLY)

# Cached results are keyed on the learners' source, so that no change to it can leave a stale one.
file(GLOB_RECURSE learner_sources CONFIGURE_DEPENDS ${LUPI_ROOT}/learn/*.cpp ${LUPI_ROOT}/learn/*.h)
list(APPEND learner_sources ${LUPI_ROOT}/core/random.h ${CMAKE_CURRENT_SOURCE_DIR}/stages/evaluation.cpp)
set(learner_version ${CMAKE_CURRENT_BINARY_DIR}/generated/learner_version.cpp)
add_custom_command(OUTPUT ${learner_version} DEPENDS ${learner_sources} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${learner_sources}" -DOUTPUT=${learner_version} -P ${LUPI_ROOT}/cmake/LearnerVersion.cmake)
set_source_files_properties(${learner_version} PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

lupi_library(pipeline
  cache/cache.cpp cache/maintenance.cpp cache/shard.cpp cache/store.cpp console.cpp experiment.cpp experiment_file.cpp
  output_folder.cpp model_file.cpp run.cpp sbatch_options.cpp slurm.cpp commands.cpp
  report/charts.cpp report/markup.cpp report/report.cpp ${learner_version})
add_subdirectory(stages)
add_subdirectory(tables)
add_subdirectory(sources)
target_sources(lupi_pipeline PRIVATE report/contact_sheet.cpp scan_command.cpp)
target_include_directories(lupi_pipeline PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(lupi_pipeline PRIVATE LUPI_VERSION="${PROJECT_VERSION}" LUPI_TORCH_VERSION="${LUPI_TORCH_VERSION}")
target_link_libraries(lupi_pipeline PUBLIC lupi_extract lupi_learn PRIVATE tomlplusplus::tomlplusplus)

add_executable(lupi cli/arguments.cpp cli/catalogue.cpp cli/completion.cpp cli/interrupt.cpp cli/main.cpp)
target_link_libraries(lupi PRIVATE lupi_pipeline CLI11::CLI11)
