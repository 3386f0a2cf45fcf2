# A user's project, which test_install.py builds against an installation with several compilers' flags.
cmake_minimum_required(VERSION 3.25)
project(consumer LANGUAGES CXX)

find_package(lupi REQUIRED)
add_executable(consumer consumer.cpp)
target_link_libraries(consumer PRIVATE lupi::learn)
