find_package(CURL REQUIRED)
find_package(dnnl REQUIRED)
find_package(OpenMP REQUIRED COMPONENTS CXX)
set(kineto_LIBRARY "")  # Optional, and its absence draws a warning.
find_package(Torch 2.10 REQUIRED)
set(LUPI_TORCH_VERSION ${Torch_VERSION} PARENT_SCOPE)

lupi_library(models catalog.cpp hub.cpp network.cpp)
target_link_libraries(lupi_models PUBLIC lupi::core PRIVATE CURL::libcurl ${CMAKE_DL_LIBS})

# Linking LibTorch adds a third of a second to every start, so it lives in a module that is loaded on first use.
add_library(lupi_torch MODULE torch/caffenet.cpp torch/convolution.cpp torch/dinov2.cpp torch/module.cpp
  torch/onednn.cpp torch/resnet.cpp torch/vgg.cpp torch/weights.cpp torch/winograd.cpp)
set_target_properties(lupi_torch PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(lupi_torch PRIVATE lupi::core torch DNNL::dnnl OpenMP::OpenMP_CXX)
add_dependencies(lupi_models lupi_torch)
target_link_options(lupi_models INTERFACE $<BUILD_INTERFACE:LINKER:-rpath,${CMAKE_LIBRARY_OUTPUT_DIRECTORY}>)
