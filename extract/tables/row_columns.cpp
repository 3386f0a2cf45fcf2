#include "extract/tables/row_columns.h"

#include <map>

#include "core/error.h"

namespace lupi {
namespace {

/// Whether two columns sort the rows into the same sets.
bool recode_each_other(const Csv& csv, std::size_t first, std::size_t second) {
  std::map<std::string, std::string> forward;
  std::map<std::string, std::string> backward;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const std::string one = csv.text(row, first);
    const std::string other = csv.text(row, second);
    if (forward.try_emplace(one, other).first->second != other) return false;
    if (backward.try_emplace(other, one).first->second != one) return false;
  }
  return true;
}

}  // namespace

std::optional<std::size_t> label_column_of(const Csv& csv) {
  if (const auto column = csv.column({"label", "class"})) return column;

  std::optional<std::size_t> found;
  for (const char* const name : {"labels", "category", "target"}) {
    const auto column = csv.column({name});
    if (found && column && !recode_each_other(csv, *found, *column)) {
      fail("{}: the columns '{}' and '{}' could both hold the classes; rename the one that does to 'label'",
           csv.place(0), csv.header()[*found], csv.header()[*column]);
    }
    if (!found) found = column;
  }
  return found ? found
               : csv.column({"class_name", "label_name", "category_name", "classes", "class_id", "label_id",
                             "category_id"});
}

std::optional<std::size_t> group_column_of(const Csv& csv) {
  return csv.column({"group", "groups", "group_id", "subject", "subject_id", "patient", "patient_id"});
}

std::optional<std::size_t> split_column_of(const Csv& csv) {
  if (const auto column = csv.column({"split", "is_valid"})) return column;

  // These names have other meanings too, so their values must prove it.
  const auto column = csv.column({"set", "subset", "partition", "dataset", "phase", "usage"});
  constexpr std::array kParts{"", "train", "training", "val", "valid", "validation", "dev", "test", "testing"};
  for (std::size_t row = 0; column && row < csv.rows(); ++row) {
    if (!contains(kParts, lower(csv.text(row, column)))) return std::nullopt;
  }
  return column;
}

std::string split_name(const Csv& csv, std::size_t row, std::size_t column) {
  if (name_key(csv.header()[column]) != name_key("is_valid")) return csv.text(row, column);
  return csv.finite_number(row, column) != 0 ? "val" : "train";
}

}  // namespace lupi
