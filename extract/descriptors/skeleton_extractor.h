#pragma once

#include "extract/geometry/skeleton.h"
#include "extract/recipe.h"

namespace lupi {

/// The features of the people in a clip or a still. There is at least one person, and the most prominent comes
/// first. The number of features must not depend on the people.
using DescribePeople = std::function<std::vector<float>(const std::vector<Track>& people)>;

/// An extractor that reads skeletons, follows their people, and hands those to `describe`. The part's type must
/// declare SkeletonOptions.
std::unique_ptr<Extractor> make_skeleton_extractor(const RecipePart& part, FeatureKind kind,
                                                   DescribePeople describe);

void declare_people(OptionTable& table, int& people);

}  // namespace lupi
