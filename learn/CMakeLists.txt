set(sources
  algebra.cpp calibration.cpp classifier_file.cpp dataset.cpp feature_map.cpp metrics.cpp space.cpp splits.cpp statistics.cpp
  solvers/bottleneck.cpp solvers/divergence.cpp solvers/falm.cpp solvers/hinge.cpp solvers/hinge_newton.cpp
  solvers/hinge_smo.cpp solvers/lbfgs.cpp solvers/ridge.cpp
  checks.cpp prepared_set.cpp requirements.cpp method.cpp tuning.cpp methods/binary.cpp methods/svm.cpp methods/svm_mmd.cpp methods/lmibpi.cpp
  methods/paired_hinge.cpp methods/ranking.cpp methods/kcca.cpp methods/shared_space.cpp
  methods/pseudo_labels.cpp methods/students.cpp methods/transfer.cpp)
lupi_library(learn ${sources})
target_link_libraries(lupi_learn PUBLIC lupi::core)
target_compile_definitions(lupi_learn PRIVATE LUPI_VERSION="${PROJECT_VERSION}")
