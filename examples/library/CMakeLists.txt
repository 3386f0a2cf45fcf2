cmake_minimum_required(VERSION 3.25)
project(fit LANGUAGES CXX)

if(LUPI_REPOSITORY)
  include(FetchContent)
  FetchContent_Declare(lupi GIT_REPOSITORY ${LUPI_REPOSITORY} GIT_TAG main)
  FetchContent_MakeAvailable(lupi)
else()
  find_package(lupi 0.2 REQUIRED OPTIONAL_COMPONENTS vision)
endif()

add_executable(fit fit.cpp)
target_link_libraries(fit PRIVATE lupi::learn)

if(TARGET lupi::pipeline)
  add_executable(predict predict.cpp)
  target_link_libraries(predict PRIVATE lupi::pipeline)
endif()
