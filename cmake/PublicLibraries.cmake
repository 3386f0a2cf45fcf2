# The libraries that other projects link: lupi::learn and, with LUPI_VISION, lupi::pipeline.
#
# They are shared libraries that export only what include/lupi declares. That keeps their compiler flags private:
# linked statically, each inline function of Eigen would be merged with the user's copy, which may have been compiled
# for another instruction set.

# Declares lupi::NAME, in the file liblupi-NAME.so, from some sources and the static library lupi_NAME.
function(lupi_public_library name)
  set(target lupi_${name}_shared)
  set(exported_symbols ${LUPI_ROOT}/cmake/${name}.map)

  add_library(${target} SHARED ${ARGN})
  add_library(lupi::${name} ALIAS ${target})
  set_target_properties(${target} PROPERTIES EXPORT_NAME ${name} OUTPUT_NAME lupi-${name}
    SOVERSION ${PROJECT_VERSION_MAJOR}.${PROJECT_VERSION_MINOR} LINK_DEPENDS ${exported_symbols})
  target_compile_features(${target} INTERFACE cxx_std_20)
  target_include_directories(${target} INTERFACE
    $<BUILD_INTERFACE:${LUPI_ROOT}/include> $<INSTALL_INTERFACE:${CMAKE_INSTALL_INCLUDEDIR}>)
  target_link_libraries(${target} PRIVATE lupi_${name})
  target_link_options(${target} PRIVATE LINKER:--version-script=${exported_symbols})
endfunction()

lupi_public_library(learn ${LUPI_ROOT}/learn/public_api.cpp)
target_link_libraries(lupi_learn_shared INTERFACE Eigen3::Eigen)

if(LUPI_VISION)
  lupi_public_library(pipeline $<TARGET_OBJECTS:lupi_pipeline>)
  target_link_libraries(lupi_pipeline_shared INTERFACE lupi::learn)

  # Networks and extractors are reached through the pipeline's Predictor, so these are other names for that library.
  foreach(name extract models)
    add_library(lupi_${name}_interface INTERFACE)
    add_library(lupi::${name} ALIAS lupi_${name}_interface)
    set_target_properties(lupi_${name}_interface PROPERTIES EXPORT_NAME ${name})
    target_link_libraries(lupi_${name}_interface INTERFACE lupi::pipeline)
  endforeach()
endif()
