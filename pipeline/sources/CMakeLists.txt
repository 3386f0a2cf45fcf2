target_sources(lupi_pipeline PRIVATE box_items.cpp classes.cpp derived_pictures.cpp files.cpp
  folder_layout.cpp intervals.cpp
  label_files.cpp listed_paths.cpp manifest.cpp media_choice.cpp names.cpp pairing.cpp parts.cpp paths.cpp picture_folders.cpp
  placement.cpp source.cpp test_set.cpp tree.cpp tree_files.cpp)
