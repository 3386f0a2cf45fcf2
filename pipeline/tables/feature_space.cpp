#include "pipeline/tables/feature_space.h"

#include <unordered_map>

namespace lupi {

bool in_same_space(const Source& main, const Source& other) {
  if (main.table.features.size() > 0 || other.table.features.size() > 0)
    return main.table.features.cols() == other.table.features.cols();
  const auto space = [](const Source& source, const RecipePart& part) {
    const bool flow = input_kind(source.media) == InputKind::video && part.options.has("input") &&
                      part.options.text("input") == "flow";
    return part.identity(InputKind::image) + (flow ? "flow" : "") +
           (part.options.has("weights") ? part.options.text("weights") : "");
  };
  return std::ranges::equal(main.recipe, other.recipe, [&](const RecipePart& a, const RecipePart& b) {
    return space(main, a) == space(other, b);
  });
}

void align_unpaired(const Source& main, Source& unpaired) {
  if (std::ranges::is_permutation(main.table.columns, unpaired.table.columns)) {
    align_with_model(unpaired, {.classes = {}, .columns = main.table.columns});
  }
}

void align_with_model(Source& source, const Classifier& classifier) {
  FeatureTable& table = source.table;
  const Strings& trained = classifier.columns;
  if (trained.empty() || table.columns.empty() || table.columns == trained) return;
  std::unordered_map<std::string, int> position;
  for (int i = 0; i < std::ssize(table.columns); ++i) position[name_key(table.columns[i])] = i;
  Indices order;
  for (const std::string& name : trained) {
    if (!position.contains(name_key(name)))
      fail("{} lacks the column '{}', which the model was trained on", source.spec.path.string(), name);
    order.push_back(position[name_key(name)]);
  }
  table.features = table.features(Eigen::placeholders::all, order).eval();
}

}  // namespace lupi
