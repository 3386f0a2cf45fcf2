#pragma once

#include "extract/recipe.h"
#include "models/catalog.h"

namespace lupi {

// Each extractor's file defines its entry; extract/recipe.cpp lists them.
std::vector<ExtractorType> network_types();
ExtractorType dsift_type();
ExtractorType hog_type();
ExtractorType hof_type();
ExtractorType joint_trajectory_type();
ExtractorType joint_histogram_type();
ExtractorType pose_pair_type();
std::vector<ExtractorType> ready_made_types();

/// How pictures are prepared for this part of a recipe; none if it is no network.
std::optional<Preprocessing> network_preprocessing(const RecipePart& part);

}  // namespace lupi
