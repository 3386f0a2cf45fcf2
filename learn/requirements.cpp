#include "learn/requirements.h"

#include <fmt/format.h>

namespace lupi {
namespace {

bool every_label_has_a_twin(const ClassLabels& labels, const std::vector<Indices>& twins_of) {
  for (std::size_t i = 0; i < std::min(labels.size(), twins_of.size()); ++i) {
    if (labels[i] != kUnlabelled && twins_of[i].empty()) return false;
  }
  return true;
}

bool has_two_classes(const ClassLabels& labels) {
  const auto first = std::ranges::find_if(labels, [](int label) { return label != kUnlabelled; });
  return std::any_of(first, labels.end(), [&](int label) { return label != kUnlabelled && label != *first; });
}

void note_unpaired(AvailableData& available, const FeatureMatrix& view, bool same_space) {
  available.unpaired = true;
  available.unpaired_in_same_space = available.unpaired_in_same_space || same_space;
  available.equal_widths = available.equal_widths && width_of(view.layout) == available.main_width;
}

}  // namespace

AvailableData available_in(const TrainingSet& set) {
  AvailableData available{.main_width = width_of(set.main.layout),
                          .real_twins = set.has_real_pairs(),
                          .twins_by_class = set.attributes || (set.paired && set.paired->improvised),
                          .equal_widths = !set.attributes};
  if (available.real_twins) {
    available.twin_for_every_label = every_label_has_a_twin(set.labels, set.paired->twins_of);
    available.equal_widths = available.equal_widths && width_of(set.paired->view.layout) == available.main_width;
  }
  available.teacher = set.teacher.has_value();
  available.class_texts = set.class_texts.has_value();
  available.two_labelled_classes = has_two_classes(set.labels);
  for (const Unpaired& source : set.unpaired) note_unpaired(available, source.view, source.same_space);
  return available;
}

AvailableData available_in(const Dataset& data) {
  const std::optional<ItemFeatures>& twins = data.twins();
  AvailableData available{.main_width = width_of(data.main.view.layout),
                          .real_twins = twins.has_value(),
                          .twins_by_class = data.attributes || data.pair_within_class,
                          .equal_widths = !data.attributes,
                          .teacher = data.teacher.has_value(),
                          .class_texts = data.class_texts.has_value(),
                          .two_labelled_classes = has_two_classes(data.item_labels.labels)};
  if (twins) {
    available.twin_for_every_label = every_label_has_a_twin(data.item_labels.labels, twins->rows_of);
    available.equal_widths = available.equal_widths && width_of(twins->view.layout) == available.main_width;
  }
  for (const UnpairedItems& source : data.unpaired)
    note_unpaired(available, source.items.view, source.items.same_space);
  return available;
}

std::optional<UnmetRequirement> unmet_requirement(const Requirements& needs, const AvailableData& data) {
  using Supply = UnmetRequirement::Supply;
  if (data.class_texts && !data.two_labelled_classes && !needs.reads_class_texts)
    return UnmetRequirement{.what = "labels of two classes or more"};
  if (needs.privileged == PrivilegedUse::required && !data.any_source())
    return UnmetRequirement{.what = "a privileged source", .supplied_by = Supply::any_source};
  if (needs.pairs && !data.real_twins && !data.twins_by_class)
    return UnmetRequirement{.what = "paired twins", .supplied_by = Supply::paired_source};
  if (needs.pairs && needs.uses_unlabelled && !data.real_twins)
    return UnmetRequirement{.what = "twins that unlabelled items can have", .supplied_by = Supply::paired_source};
  if (needs.unpaired_in_same_space && !data.unpaired_in_same_space)
    return UnmetRequirement{.what = "an unpaired source with the main source's recipe"};
  if (needs.twins_at_test && !data.twin_for_every_label)
    return UnmetRequirement{.what = "a twin for every labelled item, test items included"};
  if (needs.equal_width && !data.equal_widths)
    return UnmetRequirement{.what =
                                fmt::format("privileged features as wide as the main ones, {}", data.main_width)};
  return std::nullopt;
}

}  // namespace lupi
