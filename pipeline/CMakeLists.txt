find_package(CLI11 REQUIRED)
find_package(inja 3.5 REQUIRED)
find_package(OpenCV REQUIRED COMPONENTS core imgproc)
find_package(toml11 4 REQUIRED)

# Writes generated/OUTPUT, with a C++ initialiser {"stem", "text"} for each file that matches the pattern.
function(lupi_embed_texts pattern output)
  file(GLOB files CONFIGURE_DEPENDS ${pattern})
  set(entries "")
  foreach(file IN LISTS files)
    cmake_path(GET file STEM name)
    file(READ ${file} text)
    string(APPEND entries "    {\"${name}\", R\"embedded(${text})embedded\"},\n")
  endforeach()
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${files})
  file(CONFIGURE OUTPUT generated/${output} CONTENT "@entries@" @ONLY)
endfunction()

# Protocols and templates are compiled in, so that the binary needs no files beside it.
lupi_embed_texts(config/protocols/*.toml protocol_texts.inc)
lupi_embed_texts(report/templates/*.html template_texts.inc)

# Cached results are keyed on the learners' source, so that no change to it can leave a stale one.
file(GLOB_RECURSE learner_sources CONFIGURE_DEPENDS ${LUPI_ROOT}/learn/*.cpp ${LUPI_ROOT}/learn/*.h)
list(APPEND learner_sources ${LUPI_ROOT}/core/random.h ${CMAKE_CURRENT_SOURCE_DIR}/evaluate/evaluation.cpp
  ${CMAKE_CURRENT_SOURCE_DIR}/evaluate/final_model.cpp)
set(learner_version ${CMAKE_CURRENT_BINARY_DIR}/generated/learner_version.cpp)
add_custom_command(OUTPUT ${learner_version} DEPENDS ${learner_sources} VERBATIM
  COMMAND ${CMAKE_COMMAND} "-DSOURCES=${learner_sources}" -DOUTPUT=${learner_version} -P ${LUPI_ROOT}/cmake/LearnerVersion.cmake)

file(GLOB_RECURSE sources CONFIGURE_DEPENDS RELATIVE ${CMAKE_CURRENT_SOURCE_DIR} *.cpp)
list(FILTER sources EXCLUDE REGEX "^cli/")
lupi_library(pipeline ${sources} ${learner_version})
target_include_directories(lupi_pipeline PRIVATE ${CMAKE_CURRENT_BINARY_DIR}/generated)
target_compile_definitions(lupi_pipeline PRIVATE LUPI_VERSION="${PROJECT_VERSION}" LUPI_TORCH_VERSION="${LUPI_TORCH_VERSION}")
target_link_libraries(lupi_pipeline PUBLIC lupi_extract lupi_learn PRIVATE pantor::inja toml11::toml11 ${OpenCV_LIBS})
# One changes with every learner, and the other takes long to compile.
set_source_files_properties(${learner_version} config/experiment_file.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

file(GLOB command_sources CONFIGURE_DEPENDS cli/*.cpp)
add_executable(lupi ${command_sources})
set_target_properties(lupi PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(lupi PRIVATE lupi_pipeline CLI11::CLI11 ${OpenCV_LIBS})
