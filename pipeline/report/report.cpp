#include "pipeline/report/report.h"

#include <cstring>
#include <numbers>
#include <numeric>

#include "core/random.h"
#include "extract/media/pictures.h"
#include "learn/metrics.h"
#include "pipeline/phrases.h"
#include "pipeline/report/catalog_text.h"
#include "pipeline/report/charts.h"
#include "pipeline/report/markup.h"
#include "pipeline/report/result_tables.h"

namespace lupi {
namespace {

constexpr std::string_view kStyle = R"(
body{font:15px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:1080px;margin:2em auto;padding:0 1em}
h1{font-size:1.1em;color:#666;margin:0}h2{font-size:1.2em;margin:1.8em 0 .2em}p{margin:.3em 0 .8em;max-width:56em}
.verdict{font-size:1.3em;border-left:6px solid #888;background:#f5f5f5;padding:.7em 1em;margin:.6em 0;max-width:none}
.helps{border-color:#009e73}.hurts{border-color:#d55e00}.scroll{overflow-x:auto}li{overflow-wrap:anywhere}
table{border-collapse:collapse;font-size:14px}td,th{padding:.15em .7em;border-bottom:1px solid #e4e4e4;text-align:left}
.numeric td,.numeric th{white-space:nowrap;font-variant-numeric:tabular-nums}.numeric td+td,.numeric th+th{text-align:right}
figure{display:inline-block;vertical-align:top;width:150px;margin:0 12px 12px 0;font-size:12px;overflow-wrap:anywhere}
figure img{display:block;height:128px;max-width:150px;object-fit:contain}
)";

constexpr Index kMostConfusedClasses = 100;

/// A kernel density estimate on a fixed grid.
Curve density(std::string label, const Vector& values, const Range& range) {
  constexpr int kPoints = 80;
  const double width = (range.high - range.low) / 40;
  Curve curve{std::move(label), {}, {}};
  for (int i = 0; i <= kPoints; ++i) {
    const double x = curve.x.emplace_back(range.low + (range.high - range.low) * i / kPoints);
    curve.y.push_back((-((values.array() - x) / width).square() / 2).exp().mean() /
                      (width * std::sqrt(2 * std::numbers::pi)));
  }
  return curve;
}

class Report {
 public:
  Report(const RunResult& run, Strings notes)
      : run_(run),
        assessment_(*run.assessment),
        variants_(assessment_.evaluation.variants),
        all_(assessment_.evaluation.trials.all),
        results_(assessment_.evaluation.results),
        findings_(assessment_.findings),
        set_(run.data->dataset),
        notes_(std::move(notes)),
        trials_(assessment_.evaluation.trials.headline()) {}

  std::map<std::string, std::string> files() {
    page_ = fmt::format(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
        "content=\"width=device-width\">"
        "<title>lupi report</title><style>{}</style></head><body>\n<h1>Did the privileged data help?</h1>\n"
        "<p class=\"verdict {}\">{}</p>\n",
        kStyle, assessment_.verdict.name(), escape_html(assessment_.verdict.explanation));
    if (!trials_.empty()) {
      add_standings();
      add_tasks();
      add_learning_curve();
      add_deviations();
      for (const TracedSolver& traced : assessment_.traces) add_trace(traced);
      add_mistakes();
    }
    add_sources();
    files_["report.html"] = page_ + "</body></html>\n";
    return files_;
  }

 private:
  void section(std::string_view title, std::string_view text) {
    page_ += fmt::format("<h2>{}</h2>\n<p>{}</p>\n", escape_html(title), escape_html(text));
  }

  void plot(const std::string& name, const std::string& svg) {
    page_ += fmt::format("<div class=\"scroll\" id=\"{}\">{}</div>\n", name, svg);
    files_["plots/" + name + ".svg"] = svg;
  }

  void table(const std::string& name, const std::vector<Strings>& rows) {
    page_ += html_table(rows);
    files_["tables/" + name + ".md"] = markdown_table(rows);
    files_["tables/" + name + ".tex"] = latex_table(rows);
  }

  Strings names(const Indices& contenders) const {
    Strings all;
    for (const int c : contenders) all.push_back(variants_[c].name);
    return all;
  }

  void add_standings() {
    section("Methods",
            fmt::format(
                "Percentages, over {} of {}. A placebo is the same method with its privileged data shuffled; "
                "auto/main-only has none, but still learns from unlabelled items. A gain that these controls "
                "share is not owed to the privileged data.",
                counted(assessment_.evaluation.trials.repeats, "repeat"), counted(findings_.tasks.size(), "task")));
    std::vector<IntervalRow> rows;
    for (int c = 0; c < std::ssize(variants_); ++c) {
      const VariantSummary& one = findings_.variants[c];
      if (!one.over_baseline || c == findings_.baseline) continue;
      rows.emplace_back(one.name, 100 * one.over_baseline->mean, std::nullopt, !contains(findings_.ranked, c));
      if (const auto& range = one.over_baseline->interval)
        rows.back().interval = {100 * range->low, 100 * range->high};
    }
    if (!rows.empty()) plot("gain", interval_chart(rows, "Gain over svm in points, with its 95% interval"));
    table("methods", variant_table(findings_));
  }

  /// Counts of true class against predicted class, over all trials. A one-vs-rest task has no such table.
  Matrix confusions(int c) const {
    const Index classes = std::ssize(set_.item_labels.classes);
    Matrix counts = Matrix::Zero(classes, classes);
    for (const int t : trials_) {
      const Trial& trial = all_[t];
      const Indices predicted = row_argmax(results_[t][c].scores);
      for (std::size_t i = 0; i < predicted.size(); ++i) {
        const int label = !trial.task.binary() ? predicted[i]
                          : predicted[i] == 1  ? trial.task.positive
                                               : trial.task.negative;
        if (label >= 0) ++counts(set_.item_labels.labels[trial.split.test[i]], label);
      }
    }
    return counts;
  }

  static Matrix row_percentages(const Matrix& counts) {
    return 100 * (counts.array().colwise() / counts.rowwise().sum().array().max(1));
  }

  void add_tasks() {
    const Findings& findings = findings_;
    const int svm = findings_.baseline.value_or(-1);
    Indices others = findings.ranked;
    std::erase(others, svm);
    const bool by_class = !all_.back().task.binary();
    const Strings& rows = by_class ? set_.item_labels.classes : findings.tasks;
    const auto column = [&](int c) -> Vector {
      if (by_class) return row_percentages(confusions(c)).diagonal();
      return Vector::NullaryExpr(std::ssize(rows),
                                 [&](Index t) { return 100 * findings.variants[c].by_task[t].mean; });
    };
    const bool with_gains = svm >= 0 && !others.empty() && rows.size() <= 2000;
    if (with_gains || !by_class)
      section(by_class ? "Gain by class" : "Gain by task",
              "Points over svm, then each mean with its standard error where there are several tasks.");
    if (with_gains) {
      Matrix gains(rows.size(), others.size());
      for (Index j = 0; j < gains.cols(); ++j) gains.col(j) = column(others[j]) - column(svm);
      plot("gain-by-task", heat_map(gains, rows, names(others), 1));
    }
    if (!by_class) table("tasks", task_table(findings));
    if (!findings.friedman) return;
    section("Ranks across tasks", fmt::format("Mean ranks, where 1 is best. Friedman's test gives p = {:.2g}. "
                                              "Methods under one bar differ by less than "
                                              "Nemenyi's critical difference at 5%.",
                                              findings.friedman->p));
    plot("critical-difference", critical_difference_chart(names(findings.ranked), *findings.friedman));
  }

  void add_learning_curve() {
    if (trials_.size() == all_.size()) return;
    std::vector<Curve> curves;
    for (int c = 0; c < std::ssize(variants_); ++c) {
      if (variants_[c].kind == Variant::Kind::placebo) continue;
      std::map<int, std::vector<double>> by_size;
      for (std::size_t t = 0; t < all_.size(); ++t)
        by_size[std::max(all_[t].size, 1)].push_back(results_[t][c].accuracy);
      Curve& curve = curves.emplace_back(variants_[c].name);
      for (const auto& [size, accuracies] : by_size) {
        curve.x.push_back(size);
        curve.y.push_back(100 * Eigen::Map<const Vector>(accuracies.data(), std::ssize(accuracies)).mean());
      }
    }
    section("Learning curve",
            fmt::format("The rest of this page is about {} a class.", counted(all_.back().size, "label")));
    plot("learning-curve",
         line_chart(curves, {.x_axis = "Labels a class", .y_axis = "Accuracy, %", .logarithmic = true}));
  }

  void add_deviations() {
    const Trial& trial = all_[trials_[0]];
    std::map<bool, std::vector<std::pair<std::string, Vector>>> panels;
    const Indices privileged = indices_where(std::ssize(variants_), [&](int v) {
      return variants_[v].kind == Variant::Kind::real &&
             variants_[v].method->needs.privileged != PrivilegedUse::none;
    });
    for (const int c : {privileged.empty() ? -1 : privileged[0], findings_.baseline.value_or(-1)}) {
      if (c < 0 || results_[trials_[0]][c].training_scores.size() == 0) continue;
      const Result& result = results_[trials_[0]][c];
      panels[false].emplace_back(
          variants_[c].name, deviations_of(result.training_scores, task_labels(set_, trial, trial.split.train)));
      panels[true].emplace_back(variants_[c].name,
                                deviations_of(result.scores, task_labels(set_, trial, trial.split.test)));
    }
    if (assessment_.privileged_view.training_deviations.size() > 0) {
      panels[false].emplace_back("teacher", assessment_.privileged_view.training_deviations);
      panels[true].emplace_back("teacher", assessment_.privileged_view.held_out_deviations);
    }
    if (panels.empty()) return;
    Range range{-0.5, 1.5};
    for (const auto& [held_out, all] : panels) {
      for (const auto& [label, values] : all)
        range = {std::min(range.low, values.minCoeff()), std::max(range.high, values.maxCoeff())};
    }
    section("Distributions of errors",
            fmt::format("Deviations from the margin in the first split of {}; above 1 is a mistake. The teacher is "
                        "an SVM on the "
                        "privileged view, and its test items are privileged training items held out in turn.",
                        trial.name));
    for (const auto& [held_out, all] : panels) {
      std::vector<Curve> curves;
      for (const auto& [label, values] : all) curves.push_back(density(label, values, range));
      plot(held_out ? "errors-test" : "errors-training",
           line_chart(curves,
                      {held_out ? "Deviation on test items" : "Deviation on training items", "Density", false}));
    }
  }

  void add_trace(const TracedSolver& traced) {
    std::vector<Curve> curves;
    for (Index row = 0; row < traced.accuracies.rows(); ++row) {
      Curve& curve = curves.emplace_back(traced.trace->curve_names[row]);
      for (Index round = 0; round < traced.accuracies.cols(); ++round) {
        curve.x.push_back(static_cast<double>(round + 1));
        curve.y.push_back(100 * traced.accuracies(row, round));
      }
    }
    section(traced.trace->title,
            fmt::format("{}, on the first split of the task {}. Nothing is chosen from this plot.",
                        traced.trace->description, traced.task.name(set_.item_labels.classes)));
    plot(traced.trace->name, line_chart(curves, {"Round", "Balanced test accuracy, %"}));
  }

  void add_mistakes() {
    const int c = find_variant(variants_, MethodRole::recommended).value_or(findings_.baseline.value_or(0));
    const Strings& classes = set_.item_labels.classes;
    const Task& kind = all_.back().task;
    section("Mistakes", fmt::format("Those of {}. In a table, each row is a true class, with the percentage of its "
                                    "test items given to each class. "
                                    "The items shown are those missed by the widest margin.",
                                    variants_[c].name));
    if ((!kind.binary() || kind.negative >= 0) && std::ssize(classes) <= kMostConfusedClasses)
      plot("confusions", heat_map(row_percentages(confusions(c)), classes, classes, 0));

    std::map<int, std::pair<double, std::string>> worst;
    for (const int t : trials_) {
      const Trial& trial = all_[t];
      const Matrix& scores = results_[t][c].scores;
      const Vector deviations = deviations_of(scores, task_labels(set_, trial, trial.split.test));
      const Indices predicted = row_argmax(scores);
      for (Index i = 0; i < deviations.size(); ++i) {
        if (deviations[i] <= 1 || deviations[i] <= worst[trial.split.test[i]].first) continue;
        const int label = !trial.task.binary() ? predicted[i]
                          : predicted[i] == 1  ? trial.task.positive
                                               : trial.task.negative;
        worst[trial.split.test[i]] = {deviations[i], label >= 0 ? classes[label] : "another class"};
      }
    }
    std::vector<std::pair<double, int>> order;
    order.reserve(worst.size());
    for (const auto& [item, mistake] : worst) order.emplace_back(-mistake.first, item);
    std::ranges::sort(order);
    order.resize(std::min<std::size_t>(order.size(), 12));
    for (const auto& [margin, number] : order) {
      const Item& item = *run_.data->main.items[number];
      std::string picture;
      if (!item.inputs.empty() && item.inputs[0].kind != InputKind::skeleton) {
        problem_of(
            [&] { picture = fmt::format(R"(<img alt="" src="{}">)", jpeg_uri(thumbnail(item.inputs[0], 160))); });
      }
      page_ +=
          fmt::format("<figure>{}<figcaption><b>{}</b> taken for <b>{}</b><br>{}</figcaption></figure>\n", picture,
                      escape_html(item.label), escape_html(worst[number].second), escape_html(item.id));
    }
  }

  void add_sources() {
    page_ += "<h2>Data</h2>\n<ul>";
    for (const Strings& lines : {describe(run_.catalog), notes_, assessment_.evaluation.notes}) {
      for (const std::string& line : lines) page_ += fmt::format("<li>{}</li>\n", escape_html(line));
    }
    page_ += "</ul>\n";
    const std::vector<Skipped> skipped = run_.skipped();
    constexpr std::size_t kMostListed = 200;
    section("Skipped files", skipped.empty() ? "None."
                                             : fmt::format("{} could not be used; skipped.csv lists them all.",
                                                           counted(skipped.size(), "file")));
    std::vector<Strings> rows{{"path", "reason"}};
    for (std::size_t i = 0; i < std::min(skipped.size(), kMostListed); ++i)
      rows.push_back({skipped[i].path, skipped[i].reason});
    if (rows.size() > 1) page_ += html_table(rows, false);
  }

  const RunResult& run_;
  const Assessment& assessment_;
  const Variants& variants_;
  const std::vector<Trial>& all_;
  const std::vector<std::vector<Result>>& results_;
  const Findings& findings_;
  const Dataset& set_;
  Strings notes_;
  Indices trials_;
  std::string page_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::map<std::string, std::string> report_files(const RunResult& run, const Strings& notes) {
  return Report(run, notes).files();
}

}  // namespace lupi
