# Globbed, so that a new learner needs no line here.
file(GLOB sources CONFIGURE_DEPENDS *.cpp methods/*.cpp solvers/*.cpp)
list(FILTER sources EXCLUDE REGEX "/public_api.cpp$")  # Part of the shared library only: see PublicLibraries.cmake.
lupi_library(learn ${sources})
target_link_libraries(lupi_learn PUBLIC lupi_core)
target_compile_definitions(lupi_learn PRIVATE LUPI_VERSION="${PROJECT_VERSION}")
