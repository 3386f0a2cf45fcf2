#pragma once

#include "learn/method.h"

/// The registry of methods: a line for each family, in the order in which they are listed to users. A line names
/// a function, defined by a file in this folder, that returns the family's methods.
#define LUPI_METHOD_FAMILIES(FAMILY) \
  FAMILY(svm_methods)                \
  FAMILY(mmd_methods)                \
  FAMILY(lmibpi_methods)             \
  FAMILY(student_methods)            \
  FAMILY(auto_methods)               \
  FAMILY(shared_space_methods)       \
  FAMILY(paired_hinge_methods)       \
  FAMILY(ranking_methods)            \
  FAMILY(kcca_methods)

namespace lupi {

#define LUPI_DECLARE_FAMILY(family) std::vector<Method> family();
LUPI_METHOD_FAMILIES(LUPI_DECLARE_FAMILY)
#undef LUPI_DECLARE_FAMILY

}  // namespace lupi
