target_sources(lupi_pipeline PRIVATE assembly.cpp evaluation.cpp extraction.cpp given_files.cpp last_guard.cpp
  plan.cpp scan.cpp summary.cpp training.cpp vocabularies.cpp)
add_subdirectory(../copies copies)
