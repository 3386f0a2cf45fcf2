# Lets pip and FetchContent work on a machine that has only a compiler.

# By their headers: find_package would define targets that could not be replaced afterwards. Eigen/Version
# came with Eigen 5.
foreach(header boost/version.hpp eigen3/Eigen/Version fmt/format.h nlohmann/json.hpp oneapi/tbb.h xxhash.h)
  unset(found)
  find_path(found ${header} NO_CACHE)
  if(NOT found)
    set(LUPI_FETCHED ${PROJECT_BINARY_DIR}/libraries CACHE INTERNAL "")
  endif()
endforeach()
if(LUPI_FETCHED)
  execute_process(COMMAND_ERROR_IS_FATAL ANY COMMAND
    bash -euo pipefail -c [[root=$1; source "$2"; ensure_environment "$3" "$4"]] bash
    ${PROJECT_BINARY_DIR} ${LUPI_ROOT}/tools/environment.sh ${LUPI_FETCHED} ${CMAKE_CURRENT_LIST_DIR}/environment-learn.yml)
  list(PREPEND CMAKE_PREFIX_PATH ${LUPI_FETCHED})
endif()
