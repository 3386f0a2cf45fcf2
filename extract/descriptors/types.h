#pragma once

#include "extract/recipe.h"

namespace lupi {

// Each extractor's file defines its entry; extract/recipe.cpp lists them.
std::vector<ExtractorType> network_types();
ExtractorType dsift_type();
ExtractorType hog_type();
ExtractorType hof_type();
ExtractorType joint_trajectory_type();
ExtractorType joint_histogram_type();
ExtractorType pose_pair_type();

}  // namespace lupi
