#pragma once

#include <optional>
#include <string>

#include "learn/dataset.h"

namespace lupi {

/// What a method does with privileged data.
enum class PrivilegedUse { none, optional, required };

/// What a method must be given.
struct Requirements {
  PrivilegedUse privileged = PrivilegedUse::none;
  bool pairs = false;
  bool equal_width = false;    ///< A privileged view as wide as the main one.
  bool twins_at_test = false;  ///< An upper bound, which cannot be saved as a model.
  bool unpaired_in_same_space = false;
  bool uses_unlabelled = false;
  bool reads_class_texts = false;  ///< With those, it needs no labels.
};

/// Twins at training time only, as most methods of learning with privileged information need.
inline constexpr Requirements kNeedsPairs{.privileged = PrivilegedUse::required, .pairs = true};

/// Twins at test time too, as the two-view upper bounds need.
inline constexpr Requirements kNeedsPairsAtTest{
    .privileged = PrivilegedUse::required, .pairs = true, .twins_at_test = true};

/// The facts about some data that requirements are checked against.
struct AvailableData {
  Index main_width = 0;
  bool real_twins = false;
  bool twins_by_class = false;  ///< Class attributes, or rows of an unpaired source that are dealt out by class.
  bool twin_for_every_label = false;
  bool unpaired = false;
  bool unpaired_in_same_space = false;
  bool equal_widths = true;  ///< Every privileged view is as wide as the main one.

  bool teacher = false;
  bool class_texts = false;
  bool two_labelled_classes = true;

  bool any_source() const { return real_twins || twins_by_class || unpaired; }
  bool any_privileged() const { return any_source() || teacher || class_texts; }
};

AvailableData available_in(const TrainingSet& set);
AvailableData available_in(const Dataset& data);

/// Something that a method needs and the data lacks.
struct UnmetRequirement {
  enum class Supply { other, paired_source, any_source };

  std::string what;  ///< Completes "The method needs ...".
  Supply supplied_by = Supply::other;
};

/// The one check of requirements, for the command line, the library and Python.
std::optional<UnmetRequirement> unmet_requirement(const Requirements& needs, const AvailableData& data);

}  // namespace lupi
