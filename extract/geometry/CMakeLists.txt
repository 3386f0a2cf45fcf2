find_package(assimp REQUIRED GLOBAL)
find_package(pugixml REQUIRED GLOBAL)

target_sources(lupi_extract PRIVATE boxes.cpp formats.cpp mesh.cpp render.cpp skeleton.cpp skeleton_files.cpp
  skeleton_layouts.cpp)
target_link_libraries(lupi_extract PRIVATE assimp::assimp pugixml::pugixml)
