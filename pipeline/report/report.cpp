// The values of templates/report.html, which holds the words and the order of the sections. To add a section, write
// a function that returns its values, list it in `page_values`, and show it in the template.

#include "pipeline/report/report.h"

#include "extract/media/pictures.h"
#include "pipeline/evaluate/breakdown.h"
#include "pipeline/phrases.h"
#include "pipeline/report/catalog_text.h"
#include "pipeline/report/charts.h"
#include "pipeline/report/html.h"
#include "pipeline/report/markup.h"
#include "pipeline/report/result_tables.h"

namespace lupi {
namespace {

// These keep the page quick to open and its plots legible, however large the data.
constexpr Index kMostConfusedClasses = 100;
constexpr std::size_t kMostGainRows = 2000;
constexpr std::size_t kMistakesShown = 12;
constexpr std::size_t kMostSkippedListed = 200;
constexpr int kMistakePictureSide = 160;

/// A data: URI; empty if the item has no picture, or if that can no longer be read.
std::string picture_of_mistake(const Item& item) {
  if (item.inputs.empty() || item.inputs[0].kind == InputKind::skeleton || item.inputs[0].kind == InputKind::text)
    return "";
  std::string uri;
  problem_of([&] { uri = jpeg_uri(thumbnail(item.inputs[0], kMistakePictureSide)); });
  return uri;
}

class Report {
 public:
  Report(const RunResult& run, Strings notes)
      : run_(run),
        data_(run.data->dataset),
        classes_(data_.item_labels.classes),
        assessment_(*run.assessment),
        evaluation_(assessment_.evaluation),
        findings_(assessment_.findings),
        notes_(std::move(notes)) {}

  std::map<std::string, std::string> files() {
    const Json values = page_values();
    files_["report.html"] = render_html("report", values);
    return files_;
  }

 private:
  Json page_values() {
    const bool evaluated = !evaluation_.trials.all.empty();
    return {{"verdict", verdict()},
            {"methods", evaluated ? methods() : Json()},
            {"warnings", assessment_.warnings},
            {"deployment", table_section("deployment", deployment_table(run_))},
            {"contributions", table_section("sources", source_table(run_))},
            {"gains", evaluated ? gains() : Json()},
            {"ranks", ranks()},
            {"learning_curves", learning_curves()},
            {"errors", evaluated ? errors() : Json()},
            {"traces", traces()},
            {"mistakes", evaluated ? mistakes() : Json()},
            {"sources", sources()},
            {"skipped", skipped()}};
  }

  /// Puts a plot in a section, and in a file of its own.
  void add_plot(Json& section, const std::string& name, const std::string& svg) {
    section["plots"].push_back({{"name", name}, {"svg", svg}});
    files_["plots/" + name + ".svg"] = svg;
  }

  /// Puts a table of numbers in a section, and in files of its own.
  void add_table(Json& section, const std::string& name, const std::vector<Strings>& rows) {
    section["table"] = {{"rows", rows}, {"numeric", true}};
    files_["tables/" + name + ".md"] = markdown_table(rows);
    files_["tables/" + name + ".tex"] = latex_table(rows);
  }

  Json table_section(const std::string& name, const std::vector<Strings>& rows) {
    Json section;
    if (!rows.empty()) add_table(section, name, rows);
    return section;
  }

  Strings names_of(const Indices& variants) const {
    Strings names;
    for (const int v : variants) names.push_back(evaluation_.variants[v].name);
    return names;
  }

  Json verdict() const {
    return {{"name", assessment_.verdict.name()}, {"explanation", assessment_.verdict.explanation}};
  }

  Json methods() {
    std::vector<IntervalRow> rows;
    for (int v = 0; v < std::ssize(findings_.variants); ++v) {
      const VariantSummary& summary = findings_.variants[v];
      if (!summary.over_baseline || v == findings_.baseline) continue;
      const Gain& gain = *summary.over_baseline;
      IntervalRow row{.label = summary.name, .value = 100 * gain.mean, .control = !contains(findings_.ranked, v)};
      if (gain.interval) row.interval = Range{.low = 100 * gain.interval->low, .high = 100 * gain.interval->high};
      rows.push_back(std::move(row));
    }

    Json section{{"repeats", counted(evaluation_.trials.repeats, "repeat")},
                 {"tasks", counted(findings_.tasks.size(), "task")},
                 {"plots", Json::array()}};
    if (!rows.empty())
      add_plot(section, "gain", interval_chart(rows, "Gain over svm in points, with its 95% interval"));
    add_table(section, "methods", variant_table(findings_));
    return section;
  }

  Json gains() {
    const bool by_task = evaluation_.trials.all.back().task.binary();
    const Strings& rows = by_task ? findings_.tasks : classes_;
    Indices others = findings_.ranked;
    if (findings_.baseline) std::erase(others, *findings_.baseline);
    const bool with_plot = findings_.baseline && !others.empty() && rows.size() <= kMostGainRows;
    if (!with_plot && !by_task) return nullptr;

    Json section{{"unit", by_task ? "task" : "class"}, {"plots", Json::array()}, {"table", nullptr}};
    if (with_plot) {
      const Matrix points = gains_in_detail(data_, evaluation_, findings_, others);
      add_plot(section, "gain-by-task", heat_map(points, rows, names_of(others), /*decimals=*/1));
    }
    if (by_task) add_table(section, "tasks", task_table(findings_));
    return section;
  }

  Json ranks() {
    if (!findings_.friedman) return nullptr;
    const Friedman& test = *findings_.friedman;
    Json section{{"p", fmt::format("{:.2g}", test.p)}};
    add_plot(section, "critical-difference", critical_difference_chart(names_of(findings_.ranked), test));
    return section;
  }

  Json learning_curves() {
    const Trials& trials = evaluation_.trials;
    if (trials.headline().size() == trials.all.size()) return nullptr;

    std::vector<Curve> curves;
    for (int v = 0; v < std::ssize(evaluation_.variants); ++v) {
      const Variant& variant = evaluation_.variants[v];
      if (variant.kind == Variant::Kind::placebo) continue;
      Curve curve{.label = variant.name};
      for (const auto& [size, accuracy] : learning_curve(evaluation_, v)) curve.add(size, 100 * accuracy);
      if (!curve.x.empty()) curves.push_back(std::move(curve));
    }

    Json section{{"labels", counted(trials.all.back().size, "label")}};
    add_plot(section, "learning-curve",
             line_chart(curves, {.x_axis = "Labels a class",
                                 .y_axis = "Accuracy, %",
                                 .logarithmic = trials.all.front().size != 0}));
    return section;
  }

  Json errors() {
    const auto classifiers = first_trial_deviations(data_, evaluation_, assessment_.privileged_view);
    if (classifiers.empty()) return nullptr;

    // Both plots have one axis, which always shows the margin at 0 and the decision boundary at 1.
    Range axis{.low = -0.5, .high = 1.5};
    std::vector<Distribution> training;
    std::vector<Distribution> test;
    for (const MarginDeviations& one : classifiers) {
      training.push_back({.label = one.name, .values = one.training});
      test.push_back({.label = one.name, .values = one.test});
      axis.low = std::min({axis.low, one.training.minCoeff(), one.test.minCoeff()});
      axis.high = std::max({axis.high, one.training.maxCoeff(), one.test.maxCoeff()});
    }

    const Trials& trials = evaluation_.trials;
    Json section{{"task", trials.all[trials.headline()[0]].name}};
    add_plot(section, "errors-training", density_chart(training, axis, "Deviation on training items"));
    add_plot(section, "errors-test", density_chart(test, axis, "Deviation on test items"));
    return section;
  }

  Json traces() {
    Json sections = Json::array();
    for (const TracedSolver& traced : assessment_.traces) {
      std::vector<Curve> curves;
      for (Index row = 0; row < traced.accuracies.rows(); ++row) {
        Curve curve{.label = traced.trace->curve_names[row]};
        for (Index round = 0; round < traced.accuracies.cols(); ++round)
          curve.add(static_cast<double>(round + 1), 100 * traced.accuracies(row, round));
        curves.push_back(std::move(curve));
      }

      Json section{{"title", traced.trace->title},
                   {"description", traced.trace->description},
                   {"task", traced.task.name(classes_)}};
      add_plot(section, traced.trace->name,
               line_chart(curves, {.x_axis = "Round", .y_axis = "Balanced test accuracy, %"}));
      sections.push_back(std::move(section));
    }
    return sections;
  }

  Json mistakes() {
    const int variant =
        find_variant(evaluation_.variants, MethodRole::recommended).value_or(findings_.baseline.value_or(0));
    Json section{
        {"method", evaluation_.variants[variant].name}, {"plots", Json::array()}, {"items", Json::array()}};

    const Task& task = evaluation_.trials.all.back().task;
    const bool one_vs_rest = task.binary() && task.negative < 0;
    if (!one_vs_rest && std::ssize(classes_) <= kMostConfusedClasses) {
      const Matrix confusions = confusion_percentages(data_, evaluation_, variant);
      add_plot(section, "confusions", heat_map(confusions, classes_, classes_, /*decimals=*/0));
    }

    for (const Mistake& mistake : worst_mistakes(data_, evaluation_, variant, kMistakesShown)) {
      const Item& item = *run_.data->main.items[mistake.item];
      const std::string predicted = mistake.predicted_class ? classes_[*mistake.predicted_class] : "another class";
      section["items"].push_back({{"id", item.id},
                                  {"label", item.label},
                                  {"predicted", predicted},
                                  {"picture", picture_of_mistake(item)}});
    }
    return section;
  }

  Json sources() const {
    Strings lines = describe(run_.catalog);
    lines.insert(lines.end(), notes_.begin(), notes_.end());
    lines.insert(lines.end(), evaluation_.notes.begin(), evaluation_.notes.end());
    return lines;
  }

  Json skipped() const {
    const std::vector<Skipped> all = run_.skipped();
    if (all.empty()) return nullptr;

    std::vector<Strings> rows{{"path", "reason"}};
    for (std::size_t i = 0; i < std::min(all.size(), kMostSkippedListed); ++i)
      rows.push_back({all[i].path, all[i].reason});
    return {{"files", counted(all.size(), "file")}, {"table", {{"rows", rows}, {"numeric", false}}}};
  }

  const RunResult& run_;
  const Dataset& data_;
  const Strings& classes_;
  const Assessment& assessment_;
  const Evaluation& evaluation_;
  const Findings& findings_;
  Strings notes_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::map<std::string, std::string> report_files(const RunResult& run, const Strings& notes) {
  return Report(run, notes).files();
}

}  // namespace lupi
