find_package(assimp REQUIRED GLOBAL)
find_package(pugixml REQUIRED GLOBAL)

target_sources(lupi_extract PRIVATE
  boxes.cpp coco.cpp table_head.cpp
  box_files/box_unions.cpp box_files/json.cpp box_files/table.cpp box_files/xml.cpp box_files/yolo.cpp
  box_files/yolo_dataset.cpp box_files/yolo_line.cpp
  skeleton.cpp skeleton_reading.cpp
  skeleton_files/joint_names.cpp skeleton_files/json.cpp skeleton_files/layouts.cpp skeleton_files/table.cpp
  skeleton_files/text.cpp skeleton_files/unnamed.cpp
  mesh.cpp render.cpp
  mesh_files/companions.cpp mesh_files/imported.cpp mesh_files/off.cpp mesh_files/origin.cpp mesh_files/ply_header.cpp
  mesh_files/polygon.cpp)
target_link_libraries(lupi_extract PRIVATE assimp::assimp pugixml::pugixml)
