#include "pipeline/data/tables/column_matching.h"

#include <set>

#include "extract/tables/array.h"
#include "extract/tables/non_features.h"
#include "pipeline/data/tables/name_finder.h"
#include "pipeline/data/tables/table_items.h"
#include "pipeline/data/tables/table_source.h"

namespace lupi {
namespace {

/// The features that a table is to have: those of the main table, or of a model.
struct WantedFeatures {
  std::string_view owner;
  Index width = 0;
  Strings names;
  std::string origin;
  Indices left_out;  ///< The positions of columns of numbers that were left out for their values.
  std::optional<int> first_index;
};

bool is_table_source(const Source& source) { return input_kind(source.media) == InputKind::table; }

bool was_judged_by_values(const SpareColumn& column) {
  return column.reason == NonFeature::row_numbers || column.reason == NonFeature::label_copy;
}

WantedFeatures features_of(const Source& main) {
  Indices left_out;
  int others = 0;
  for (const SpareColumn& column : main.table.spare) {
    if (was_judged_by_values(column)) {
      left_out.push_back(column.position - others);
    } else {
      ++others;
    }
  }
  return {.owner = "the main source",
          .width = main.table.features.cols(),
          .names = main.table.columns,
          .origin = recorded_origin(main.table),
          .left_out = left_out,
          .first_index = main.table.first_index};
}

// Each of the next functions gives the table the wanted columns, or returns why it cannot.

std::string match_by_name(FeatureTable& table, const WantedFeatures& wanted) {
  Strings names = table.columns;
  for (const SpareColumn& column : table.spare) names.push_back(column.name);
  const NameFinder find(names);

  Strings found;
  std::set<std::string> taken;
  for (const std::string& name : wanted.names) {
    const std::optional<int> column = find(name);
    if (!column || taken.contains(names[*column]))
      return fmt::format("lacks the column '{}', which {} has", name, wanted.owner);
    taken.insert(names[*column]);
    found.push_back(names[*column]);
  }

  take_back_columns(table, [&](const SpareColumn& column) { return taken.contains(column.name); });
  const NameFinder find_feature(table.columns);
  Indices order;
  order.reserve(found.size());
  for (const std::string& name : found) order.push_back(find_feature(name).value_or(0));
  select_columns(table, order);
  return "";
}

/// Gives LIBSVM text the columns of zeros that it does not mention. Beside other LIBSVM text, it also loses the
/// columns that are zero throughout that, from which nothing is learned.
void fit_sparse_columns(FeatureTable& table, int own_first, const WantedFeatures& wanted, Index width) {
  if (!wanted.first_index && table.features.cols() >= width) return;
  const int first = wanted.first_index.value_or(own_first);
  const Index begin = std::max(first, own_first);
  const Index end = std::min(first + width, own_first + table.features.cols());

  check_dense_size("the table", static_cast<double>(table.features.rows()) * static_cast<double>(width),
                   table.features.size());
  Features fitted = Features::Zero(table.features.rows(), width);
  fitted.middleCols(begin - first, end - begin) = table.features.middleCols(begin - own_first, end - begin);
  table.features = std::move(fitted);
  table.columns.clear();
}

std::string match_by_position(FeatureTable& table, const WantedFeatures& wanted) {
  const Index with_left_out = wanted.width + std::ssize(wanted.left_out);
  const Index own = table.features.cols() + std::ranges::count_if(table.spare, was_judged_by_values);
  const bool open_ended = table.first_index && !table.record;
  if (open_ended || own == with_left_out || own == wanted.width) take_back_columns(table, was_judged_by_values);
  if (open_ended) fit_sparse_columns(table, *table.first_index, wanted, with_left_out);

  if (table.features.cols() == with_left_out)
    select_columns(table, indices_where(with_left_out, [&](int i) { return !contains(wanted.left_out, i); }));
  if (table.features.cols() == wanted.width) return "";
  return fmt::format("has {} feature columns, and {} has {}", table.features.cols(), wanted.owner, wanted.width);
}

std::string match_features(FeatureTable& table, const WantedFeatures& wanted, bool by_position) {
  if (by_position) return match_by_position(table, wanted);

  const std::string origin = recorded_origin(table);
  if (!origin.empty() && !wanted.origin.empty() && origin != wanted.origin)
    return fmt::format("holds features of {}, and {} has those of {}", origin, wanted.owner, wanted.origin);
  const bool named = !table.columns.empty() && !wanted.names.empty();
  return named ? match_by_name(table, wanted) : match_by_position(table, wanted);
}

void require_features(Source& source, const WantedFeatures& wanted) {
  const std::string problem =
      match_features(source.table, wanted, table_options_of(source).match == TableOptions::Match::position);
  if (!problem.empty()) fail("{} {}", source.spec.path.string(), problem);
}

/// Whether the columns that are large in one table are large in the other, beyond chance. That holds for the
/// features of one extractor even across domains, and not for unrelated features, nor for columns in another order.
bool column_means_agree(const Features& first, const Features& second, Index columns) {
  constexpr double kStandardErrors = 3.1;  // Chance reaches this once in a thousand times.
  const auto profile = [&](const Features& x) -> Vector {
    Vector sums = Vector::Zero(columns);
    for (const auto& row : x.rowwise()) sums += row.head(columns).cast<double>().transpose();
    return (sums.array() - sums.mean()).matrix().normalized();
  };

  // Fisher's transform of a correlation over n columns has the standard error 1 / sqrt(n - 3).
  const double correlation = std::clamp(profile(first).dot(profile(second)), -1.0, 1.0);
  return columns > 3 && std::atanh(correlation) * std::sqrt(columns - 3) > kStandardErrors;
}

/// Why an unpaired table's features are not the main table's, once `matched` has been given its columns.
std::string doubt_about_match(const Source& main, const FeatureTable& unpaired, const FeatureTable& matched) {
  if (!recorded_origin(main.table).empty() && !recorded_origin(unpaired).empty()) return "";

  if (!main.table.columns.empty() && !unpaired.columns.empty()) {
    // Further columns are privileged information, which must not be dropped.
    Strings known = matched.columns;
    for (const SpareColumn& column : main.table.spare) known.push_back(column.name);
    const NameFinder find(known);
    const auto further =
        std::ranges::find_if(unpaired.columns, [&](const std::string& name) { return !find(name); });
    return further == unpaired.columns.end() ? "" : fmt::format("has the further column '{}'", *further);
  }

  const Index width = main.table.features.cols();
  if (unpaired.features.cols() > width + std::ranges::count_if(main.table.spare, was_judged_by_values))
    return "has further columns";
  return column_means_agree(main.table.features, matched.features, std::min(width, unpaired.features.cols()))
             ? ""
             : "cannot be matched by name, and its values do not show that its columns are the same";
}

}  // namespace

std::string recorded_origin(const FeatureTable& table) { return table.record ? table.record->recipe : ""; }

void align_test_table(const Source& main, Source& test) { require_features(test, features_of(main)); }

void align_unpaired(const Source& main, Source& unpaired) {
  if (!is_table_source(main) || !is_table_source(unpaired) || unpaired.table.by_class) return;
  const TableOptions::Match match = table_options_of(unpaired).match;
  if (match == TableOptions::Match::none) return;

  if (match == TableOptions::Match::position) {
    require_features(unpaired, features_of(main));
  } else {
    FeatureTable matched = unpaired.table;
    std::string problem = match_features(matched, features_of(main), false);
    if (problem.empty()) problem = doubt_about_match(main, unpaired.table, matched);
    if (!problem.empty()) {
      const bool could_match = matched.features.cols() == main.table.features.cols();
      unpaired.notes.push_back(fmt::format(
          "other features than the main source's, since it {}{}", problem,
          could_match ? "; if they are the same in order, give --privileged-features table:match=position" : ""));
      return;
    }
    unpaired.table = std::move(matched);
  }

  unpaired.table.has_main_features = true;
  note_spare_columns(unpaired);
  unpaired.notes.emplace_back("the same features as the main source's");
}

void record_features(const Source& main, Classifier& classifier) {
  if (!is_table_source(main)) return;
  const WantedFeatures features = features_of(main);
  classifier.columns = features.names;
  classifier.exported_recipe = features.origin;
  classifier.left_out = features.left_out;
  classifier.first_index = features.first_index;
}

void align_with_model(Source& source, const Classifier& classifier) {
  if (!is_table_source(source)) return;
  const auto on_main_view = std::ranges::find(classifier.model.terms, false, &Model::Term::on_twin);
  const Model::Term& term =
      on_main_view != classifier.model.terms.end() ? *on_main_view : classifier.model.terms[0];
  require_features(source, {.owner = "the model",
                            .width = term.map.shift.size(),
                            .names = classifier.columns,
                            .origin = classifier.exported_recipe,
                            .left_out = classifier.left_out,
                            .first_index = classifier.first_index});

  // What was noted of labels and columns has no bearing on predictions.
  source.notes.clear();
  make_items_to_predict(source, table_options_of(source).rows);
}

}  // namespace lupi
