#pragma once

#include "learn/method.h"

namespace lupi {

// Each file in this folder defines a family; learn/method.cpp lists them.
std::vector<Method> svm_methods();
std::vector<Method> mmd_methods();
std::vector<Method> lmibpi_methods();
std::vector<Method> shared_space_methods();
std::vector<Method> paired_hinge_methods();
std::vector<Method> ranking_methods();
std::vector<Method> kcca_methods();
std::vector<Method> student_methods();

}  // namespace lupi
