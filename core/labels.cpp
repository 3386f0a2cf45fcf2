#include "core/labels.h"

#include <array>

namespace lupi {
namespace {

bool is_missing_mark(std::string_view label) {
  // "Na" is sodium, and "none" is many people's name for the class without a defect.
  constexpr std::array kAnyCase{"", "?", "n/a", "#n/a", "<na>", "nan", "-nan", "null", "unlabelled", "unlabeled"};
  label = trim(label);
  return label == "NA" || label == "na" || contains(kAnyCase, lower(label));
}

}  // namespace

Strings without_missing_marks(Strings labels) {
  bool has_plus_one = false;
  bool has_others = false;
  for (std::string& label : labels) {
    if (is_missing_mark(label)) label.clear();
    if (label.empty()) continue;
    const std::optional<double> number = to_number(label);
    has_plus_one = has_plus_one || number == 1;
    has_others = has_others || (number != 1 && number != -1);
  }

  if (has_plus_one && !has_others) return labels;
  for (std::string& label : labels) {
    if (to_number(label) == -1) label.clear();
  }
  return labels;
}

}  // namespace lupi
