#include "extract/tables/non_features.h"

#include <boost/regex.hpp>
#include <set>
#include <unordered_map>

#include "extract/unicode.h"

namespace lupi {
namespace {

/// With fewer rows, a real feature could count them by chance.
constexpr Index kFewestRowsToJudge = 8;

constexpr std::size_t kLongestName = 64;

using ColumnValues = Eigen::Ref<const Eigen::VectorXf, 0, Eigen::InnerStride<>>;

bool holds_whole_numbers(const ColumnValues& values) {
  return std::ranges::all_of(values, [](float value) { return std::isnan(value) || value == std::floor(value); });
}

bool repeats_at_once(const ColumnValues& values) { return std::ranges::adjacent_find(values) != values.end(); }

/// Whether a name, with whole numbers under it, says that they count or identify the rows.
bool is_named_index(const std::string& name, const ColumnValues& values) {
  // The first three are what pandas and R put in place of no name.
  static const boost::regex counter(
      R"((unnamed: \d+(\.\d+)*|\.{3}\d+|level_\d+|index|idx|#|no\.?|nr\.?|)"
      R"((row|line|record|sample|serial)[ _.-]?(no\.?|nr|num|number|index|idx|id)|row)?)",
      boost::regex::icase);
  if (name.size() > kLongestName || !holds_whole_numbers(values)) return false;
  return names_identifier(name) || (boost::regex_match(name, counter) && !repeats_at_once(values));
}

/// Whether a count starts again only as it does where the tables of single classes were joined. Hours and months
/// start again too, but the classes change while they run.
bool restarts_by_class(const ColumnValues& values, const Strings& labels) {
  if (std::ssize(std::set<float>(values.begin(), values.end())) == values.size()) return true;
  if (labels.empty()) return false;
  for (Index row = 1; row < values.size(); ++row) {
    if (values[row] > values[row - 1] && labels[row] != labels[row - 1]) return false;
  }
  return true;
}

/// Whether the values count the rows, even after tables were joined, filtered or shuffled.
bool counts_rows(const ColumnValues& values, const Strings& labels) {
  constexpr double kFractionOfSteps = 0.75;    // Joined tables each start their count again.
  constexpr double kLeastFractionKept = 0.25;  // Of the rows that were counted, after filtering.
  constexpr Index kFewestRowsToShuffle = 16;   // So many values fill a range by chance once in a million times.
  const Index rows = values.size();
  if (rows < kFewestRowsToJudge || repeats_at_once(values) || values.hasNaN() || !holds_whole_numbers(values))
    return false;

  const Eigen::ArrayXf steps = values.tail(rows - 1) - values.head(rows - 1);
  if (static_cast<double>((steps == 1).count()) >= kFractionOfSteps * static_cast<double>(rows - 1))
    return restarts_by_class(values, labels);

  const double range = static_cast<double>(values.maxCoeff()) - values.minCoeff() + 1;
  if ((steps > 0).all() || (steps < 0).all()) return static_cast<double>(rows) >= kLeastFractionKept * range;
  return rows >= kFewestRowsToShuffle && range == static_cast<double>(rows) &&
         std::ssize(std::set<float>(values.begin(), values.end())) == rows;
}

/// The labelled rows of a table, by class.
class RowClasses {
 public:
  explicit RowClasses(const Strings& labels) {
    std::unordered_map<std::string, std::size_t> numbers;
    for (int row = 0; row < std::ssize(labels); ++row) {
      if (labels[row].empty()) continue;
      const std::size_t number = numbers.try_emplace(case_folded(labels[row]), numbers.size()).first->second;
      rows_of_.resize(numbers.size());
      rows_of_[number].push_back(row);
    }
  }

  std::size_t size() const { return rows_of_.size(); }

  /// Whether there are rows enough to tell a copy of the label from chance. Each row after the first of its class
  /// is a test, and the largest class proves little, since most values of a sparse column are zero.
  bool can_judge() const {
    constexpr Index kFewestTests = 3;
    Index tests = 0;
    Index largest = 0;
    for (const Indices& rows : rows_of_) {
      tests += std::ssize(rows) - 1;
      largest = std::max<Index>(largest, std::ssize(rows) - 1);
    }
    return tests - largest >= kFewestTests;
  }

  /// Each class's one value; nothing if the column varies within a class.
  std::optional<std::vector<float>> values_in(const ColumnValues& values) const {
    std::vector<float> by_class;
    for (const Indices& rows : rows_of_) {
      const float first = values[rows[0]];
      if (std::ranges::any_of(rows, [&](int row) { return values[row] != first; })) return std::nullopt;
      by_class.push_back(first);
    }
    return by_class;
  }

 private:
  std::vector<Indices> rows_of_;
};

/// The class that a column marks alone, as a one-hot column does.
std::optional<std::size_t> class_marked_by(const std::vector<float>& by_class) {
  const auto highest = std::ranges::max_element(by_class);
  const float lowest = std::ranges::min(by_class);
  if (std::ranges::count(by_class, lowest) + 1 != std::ssize(by_class)) return std::nullopt;
  return highest - by_class.begin();
}

/// The columns that recode the labels one to one, alone or as a one-hot set.
Indices find_label_copies(const RawTable& raw, const Indices& columns, bool has_categories) {
  const FeatureTable& table = raw.table;
  const RowClasses classes(table.labels);
  if (!classes.can_judge()) return {};

  Indices copies;
  Indices one_hot;
  std::set<std::size_t> marked;
  bool any_varies = has_categories;
  for (const int column : columns) {
    const ColumnValues values = table.features.col(column);
    const auto by_class = classes.values_in(values);
    const bool has_allowed_blanks = values.hasNaN() && !raw.problems.contains(column);
    if (!by_class && has_allowed_blanks && recodes_labels(values, table.labels)) {
      copies.push_back(column);
      continue;
    }

    any_varies = any_varies || !by_class;
    if (!by_class) continue;
    if (std::set(by_class->begin(), by_class->end()).size() == classes.size()) {
      copies.push_back(column);
    } else if (const auto one = class_marked_by(*by_class)) {
      one_hot.push_back(column);
      marked.insert(*one);
    }
  }

  // Where nothing varies within a class, the table gives each item the attributes of its class.
  if (!any_varies) return {};
  // One column that marks birds is a feature. A one-hot set marks every class, or all but one.
  if (marked.size() + 1 >= classes.size()) copies.insert(copies.end(), one_hot.begin(), one_hot.end());
  return copies;
}

Indices remaining_columns(const RawTable& raw) {
  return indices_where(raw.table.features.cols(), [&](int column) { return !raw.non_features.contains(column); });
}

}  // namespace

bool names_identifier(const std::string& name) {
  static const boost::regex identifier(R"(.*([ _.-](id|Id|ID)|[a-z](Id|ID)))");
  return name.size() <= kLongestName && boost::regex_match(name, identifier);
}

bool recodes_labels(const Eigen::VectorXf& values, const Strings& labels) {
  Strings known = labels;
  for (Index row = 0; row < values.size(); ++row) {
    if (std::isnan(values[row])) known[row].clear();
  }

  const RowClasses classes(known);
  if (!classes.can_judge()) return false;
  const auto by_class = classes.values_in(values);
  return by_class && std::set(by_class->begin(), by_class->end()).size() == classes.size();
}

void find_non_features(RawTable& raw, bool has_categories) {
  const FeatureTable& table = raw.table;
  for (const int column : remaining_columns(raw)) {
    if (table.columns.empty() || raw.problems.contains(column)) continue;
    if (is_named_index(table.columns[column], table.features.col(column)))
      raw.non_features[column] = NonFeature::index;
  }

  const Indices unjudged = remaining_columns(raw);
  Indices counters = unjudged;
  std::erase_if(counters, [&](int column) { return !counts_rows(table.features.col(column), table.labels); });
  // Were these the only columns, they would be what the table is about.
  if (counters.size() == unjudged.size() && !has_categories) return;
  for (const int column : counters) raw.non_features[column] = NonFeature::row_numbers;

  for (const int column : find_label_copies(raw, remaining_columns(raw), has_categories))
    raw.non_features[column] = NonFeature::label_copy;
}

void set_aside_non_features(RawTable& raw) {
  for (const auto& [column, problem] : raw.problems) {
    if (!raw.non_features.contains(column)) fail("{}", problem);
  }

  FeatureTable& table = raw.table;
  for (const auto& [column, reason] : raw.non_features) {
    table.spare.push_back({.reason = reason,
                           .position = column,
                           .name = table.columns.empty() ? "" : table.columns[column],
                           .values = table.features.col(column),
                           .problem = raw.problems[column]});
  }
  select_columns(table, remaining_columns(raw));
}

void take_back_columns(FeatureTable& table, const std::function<bool(const SpareColumn&)>& is_wanted) {
  if (std::ranges::none_of(table.spare, is_wanted)) return;

  const Index width = table.features.cols();
  table.features.conservativeResize(Eigen::NoChange, width + std::ranges::count_if(table.spare, is_wanted));

  // The columns are added at the right, and then all are put in the file's order.
  Indices order;
  int next_feature = 0;
  int next_added = static_cast<int>(width);
  for (int earlier = 0; earlier < std::ssize(table.spare); ++earlier) {
    const SpareColumn& column = table.spare[earlier];
    for (; next_feature < column.position - earlier; ++next_feature) order.push_back(next_feature);
    if (!is_wanted(column)) continue;
    if (!column.problem.empty()) fail("{}", column.problem);
    table.features.col(next_added) = column.values;
    if (!table.columns.empty()) table.columns.push_back(column.name);
    order.push_back(next_added);
    ++next_added;
  }
  for (; next_feature < width; ++next_feature) order.push_back(next_feature);

  select_columns(table, order);
  std::erase_if(table.spare, is_wanted);
}

void select_columns(FeatureTable& table, const Indices& columns) {
  if (columns == all_indices(table.features.cols())) return;
  table.features = table.features(Eigen::placeholders::all, columns).eval();
  if (!table.columns.empty()) table.columns = take(table.columns, columns);
}

}  // namespace lupi
