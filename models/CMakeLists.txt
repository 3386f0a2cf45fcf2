# Configured on its own, this folder needs only LibTorch, and builds lupi_check_networks.
if(NOT PROJECT_NAME)
  cmake_minimum_required(VERSION 3.22)
  project(lupi_models LANGUAGES CXX)
  include(../cmake/Targets.cmake)
endif()

# Not find_package(Torch), which asks for the whole CUDA toolkit; nothing here is compiled for a GPU.
find_package(OpenMP REQUIRED COMPONENTS CXX)
find_path(TORCH_HEADERS ATen/ATen.h REQUIRED)
find_library(TORCH_LIBRARY torch REQUIRED)
find_library(TORCH_CPU_LIBRARY torch_cpu REQUIRED)
find_library(TORCH_C10_LIBRARY c10 REQUIRED)
file(STRINGS ${TORCH_HEADERS}/torch/headeronly/version.h torch_version REGEX "\"[0-9.]+\"")
string(REGEX MATCH "[0-9.]+" torch_version "${torch_version}")
if(torch_version VERSION_LESS 2.10)
  message(FATAL_ERROR "lupi needs LibTorch 2.10 or later, and found ${torch_version}")
endif()
set(LUPI_TORCH_VERSION ${torch_version} CACHE INTERNAL "")

# The networks, described as layers. These files need no LibTorch, and no library other than fmt.
file(GLOB families CONFIGURE_DEPENDS families/*.cpp)
set(descriptions ${families} checkpoints.cpp family.cpp layers/graph.cpp layers/residual.cpp
  layers/transformer.cpp network_config.cpp)

add_library(lupi_plain_backend OBJECT torch/backend.cpp torch/compiled_graph.cpp torch/filters.cpp torch/runner.cpp)
target_include_directories(lupi_plain_backend PUBLIC ${LUPI_ROOT})
target_include_directories(lupi_plain_backend SYSTEM PUBLIC ${TORCH_HEADERS})
target_compile_definitions(lupi_plain_backend PUBLIC FMT_HEADER_ONLY=1)
# libtorch itself has no symbols: linking it is what loads the CUDA kernels.
target_link_libraries(lupi_plain_backend PUBLIC -Wl,--no-as-needed ${TORCH_LIBRARY} -Wl,--as-needed ${TORCH_CPU_LIBRARY}
  ${TORCH_C10_LIBRARY} OpenMP::OpenMP_CXX)

add_executable(lupi_check_networks torch/check.cpp ${descriptions})
target_link_libraries(lupi_check_networks PRIVATE lupi_plain_backend)
if(PROJECT_NAME STREQUAL lupi_models)
  return()
endif()

find_package(CURL REQUIRED)
find_package(dnnl REQUIRED)
find_package(OpenSSL REQUIRED)
find_library(LIBZIP zip REQUIRED)
find_library(SENTENCEPIECE sentencepiece REQUIRED)
find_library(UTF8PROC utf8proc REQUIRED)

lupi_library(models ${descriptions} download.cpp exported.cpp exported_graph.cpp hub.cpp hub_cache.cpp
  hub_checkpoint.cpp hub_environment.cpp hub_repository.cpp network.cpp network_config_file.cpp preprocessor_config.cpp
  zip_file.cpp)
target_link_libraries(lupi_models PUBLIC lupi_core PRIVATE CURL::libcurl OpenSSL::Crypto ${LIBZIP} ${CMAKE_DL_LIBS})

# Linking LibTorch adds a third of a second to every start, so it lives in a module that is loaded on first use.
add_library(lupi_torch MODULE torch/interpreter.cpp torch/module.cpp torch/onednn.cpp torch/onednn_backend.cpp
  torch/sentencepiece_tokenizer.cpp torch/stored_weights.cpp torch/winograd.cpp layers/graph.cpp)
target_link_libraries(lupi_torch PRIVATE lupi_core lupi_plain_backend DNNL::dnnl ${SENTENCEPIECE} ${UTF8PROC})
add_dependencies(lupi_models lupi_torch)
