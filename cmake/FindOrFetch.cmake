# Lets pip and FetchContent build the learners on a machine that has only a compiler.
#
#   lupi_find_or_fetch(NAME TARGET target URL url SHA256 digest [options])
#
# defines `target` from the first of these that has the library:
#
#   1. an installation, by find_package(NAME VERSION), or by its HEADER if the library has no CMake package;
#   2. the pinned source, from the project's own home or from the folder FETCHCONTENT_SOURCE_DIR_<NAME>. Its headers
#      are used in place, from INCLUDE_FOLDER and with the macro DEFINE, unless the library has to be COMPILED;
#   3. as a last resort, where the download fails and a conda tool is installed, conda-forge.

include(FetchContent)

function(lupi_header_library target folder definitions)
  add_library(${target} INTERFACE IMPORTED)
  target_include_directories(${target} INTERFACE ${folder})
  target_compile_definitions(${target} INTERFACE ${definitions})
endfunction()

# The next three read the arguments of lupi_find_or_fetch.

function(lupi_find_installed name)
  if(arg_HEADER)
    find_path(${name}_HEADERS ${arg_HEADER})
    if(${name}_HEADERS)
      lupi_header_library(${arg_TARGET} ${${name}_HEADERS} "")
    endif()
  else()
    find_package(${name} ${arg_VERSION} CONFIG QUIET)
  endif()
endfunction()

function(lupi_fetch_source name)
  string(TOUPPER ${name} upper_name)
  cmake_path(GET arg_URL FILENAME file_name)
  set(archive ${PROJECT_BINARY_DIR}/downloads/${name}/${file_name})

  # FetchContent would end the configuration if its own download failed. It still checks the digest.
  if(NOT FETCHCONTENT_SOURCE_DIR_${upper_name} AND NOT EXISTS ${archive})
    message(STATUS "lupi: downloading ${arg_URL}")
    file(DOWNLOAD ${arg_URL} ${archive}.part STATUS status TLS_VERIFY ON INACTIVITY_TIMEOUT 60)
    list(POP_FRONT status failed)
    if(failed)
      message(STATUS "lupi: cannot download ${name}: ${status}")
      return()
    endif()
    file(RENAME ${archive}.part ${archive})
  endif()

  if(arg_COMPILED)
    FetchContent_Declare(${name} URL ${archive} URL_HASH SHA256=${arg_SHA256})
    FetchContent_MakeAvailable(${name})
  else()
    # Naming a folder that does not exist keeps the library's own CMakeLists.txt from being run.
    FetchContent_Declare(${name} URL ${archive} URL_HASH SHA256=${arg_SHA256} SOURCE_SUBDIR headers-only)
    FetchContent_MakeAvailable(${name})
    FetchContent_GetProperties(${name} SOURCE_DIR source)
    lupi_header_library(${arg_TARGET} ${source}/${arg_INCLUDE_FOLDER} "${arg_DEFINE}")
  endif()
endfunction()

function(lupi_fetch_from_conda_forge name prefix)
  find_program(conda NAMES micromamba mamba conda NO_CACHE)
  if(NOT conda)
    return()
  endif()

  message(STATUS "lupi: getting the learners' libraries from conda-forge, with ${conda}")
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    ${conda} env create --yes --quiet --prefix ${prefix} --file ${CMAKE_CURRENT_FUNCTION_LIST_DIR}/environment-learn.yml)
  lupi_find_installed(${name})
endfunction()

function(lupi_find_or_fetch name)
  cmake_parse_arguments(PARSE_ARGV 1 arg COMPILED "TARGET;VERSION;HEADER;URL;SHA256;INCLUDE_FOLDER;DEFINE" "")
  set(conda_prefix ${PROJECT_BINARY_DIR}/libraries)
  list(APPEND CMAKE_PREFIX_PATH ${conda_prefix})

  if(NOT TARGET ${arg_TARGET})
    lupi_find_installed(${name})
  endif()

  # OpenCV and LibTorch are built against some of these libraries, so a build with vision must use the installed ones.
  if(LUPI_FETCH_LIBRARIES AND NOT LUPI_VISION)
    if(NOT TARGET ${arg_TARGET})
      lupi_fetch_source(${name})
    endif()
    if(NOT TARGET ${arg_TARGET})
      lupi_fetch_from_conda_forge(${name} ${conda_prefix})
    endif()
  endif()

  if(NOT TARGET ${arg_TARGET})
    message(FATAL_ERROR "lupi needs ${name} ${arg_VERSION}. Install it, or add its prefix to CMAKE_PREFIX_PATH.")
  endif()
endfunction()
