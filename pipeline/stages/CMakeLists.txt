target_sources(lupi_pipeline PRIVATE assembly.cpp evaluation.cpp extraction.cpp given_files.cpp plan.cpp scan.cpp
  summary.cpp training.cpp vocabularies.cpp)
