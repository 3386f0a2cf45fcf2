find_package(assimp REQUIRED GLOBAL)
find_package(pugixml REQUIRED GLOBAL)

target_link_libraries(lupi_extract PRIVATE assimp::assimp pugixml::pugixml)
