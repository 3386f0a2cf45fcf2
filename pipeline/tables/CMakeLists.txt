target_sources(lupi_pipeline PRIVATE export.cpp feature_space.cpp table_items.cpp table_source.cpp)
