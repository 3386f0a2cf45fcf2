#include "pipeline/report/report.h"

#include <cstring>
#include <numbers>
#include <numeric>

#include "core/random.h"
#include "extract/media/pictures.h"
#include "learn/metrics.h"
#include "pipeline/console.h"
#include "pipeline/report/charts.h"
#include "pipeline/report/markup.h"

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
  Report(const ReportData& data, Cache& cache)
      : data_(data), plan_(data.plan), set_(data.assembly.data), cache_(cache), trials_(plan_.headline_trials()) {}

  std::map<std::string, std::string> files() {
    page_ = fmt::format(
        "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
        "content=\"width=device-width\">"
        "<title>lupi report</title><style>{}</style></head><body>\n<h1>Did the privileged data help?</h1>\n"
        "<p class=\"verdict {}\">{}</p>\n",
        kStyle, data_.findings.verdict, escape_html(data_.findings.sentence));
    if (!trials_.empty()) {
      add_standings();
      add_tasks();
      add_learning_curve();
      add_deviations();
      add_falm_rounds();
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

  /// The first of these contenders that ran, or -1.
  int contender(std::initializer_list<std::string_view> names) const {
    for (const std::string_view name : names) {
      const auto found = std::ranges::find(plan_.contenders, name, &Contender::name);
      if (found != plan_.contenders.end()) return static_cast<int>(found - plan_.contenders.begin());
    }
    return -1;
  }

  Strings names(const Indices& contenders) const {
    Strings all;
    for (const int c : contenders) all.push_back(plan_.contenders[c].name);
    return all;
  }

  void add_standings() {
    section(
        "Methods",
        fmt::format("Percentages, over {} of {}. A placebo is the same method with its privileged data shuffled; "
                    "auto/main-only has none, but still learns from unlabelled items. A gain that these controls "
                    "share is not owed to the privileged data.",
                    counted(plan_.repeats, "repeat"), counted(data_.findings.tasks.size(), "task")));
    std::vector<IntervalRow> rows;
    for (int c = 0; c < std::ssize(plan_.contenders); ++c) {
      const Standing& one = data_.findings.standings[c];
      if (!one.gain || one.name == "svm") continue;
      rows.emplace_back(one.name, 100 * one.gain->mean, std::nullopt, !contains(data_.findings.ranked, c));
      if (const auto& range = one.gain->interval) rows.back().interval = {100 * range->low, 100 * range->high};
    }
    if (!rows.empty()) plot("gain", interval_chart(rows, "Gain over svm in points, with its 95% interval"));
    table("methods", standings_table(data_.findings));
  }

  /// Counts of true class against predicted class, over all trials. A one-vs-rest task has no such table.
  Matrix confusions(int c) const {
    const Index classes = std::ssize(set_.item_labels.classes);
    Matrix counts = Matrix::Zero(classes, classes);
    for (const int t : trials_) {
      const Trial& trial = plan_.trials[t];
      const Indices predicted = row_argmax(data_.results[t][c].scores);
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
    const Findings& findings = data_.findings;
    const int svm = contender({"svm"});
    Indices others = findings.ranked;
    std::erase(others, svm);
    const bool by_class = !plan_.trials.back().task.binary();
    const Strings& rows = by_class ? set_.item_labels.classes : findings.tasks;
    const auto column = [&](int c) -> Vector {
      if (by_class) return row_percentages(confusions(c)).diagonal();
      return Vector::NullaryExpr(std::ssize(rows),
                                 [&](Index t) { return 100 * findings.standings[c].by_task[t].mean; });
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
    if (trials_.size() == plan_.trials.size()) return;
    std::vector<Curve> curves;
    for (int c = 0; c < std::ssize(plan_.contenders); ++c) {
      if (plan_.contenders[c].kind == Contender::Kind::placebo) continue;
      std::map<int, std::vector<double>> by_size;
      for (std::size_t t = 0; t < plan_.trials.size(); ++t)
        by_size[std::max(plan_.trials[t].size, 1)].push_back(data_.results[t][c].accuracy);
      Curve& curve = curves.emplace_back(plan_.contenders[c].name);
      for (const auto& [size, accuracies] : by_size) {
        curve.x.push_back(size);
        curve.y.push_back(100 * Eigen::Map<const Vector>(accuracies.data(), std::ssize(accuracies)).mean());
      }
    }
    section("Learning curve",
            fmt::format("The rest of this page is about {} a class.", counted(plan_.trials.back().size, "label")));
    plot("learning-curve",
         line_chart(curves, {.x_axis = "Labels a class", .y_axis = "Accuracy, %", .logarithmic = true}));
  }

  void add_deviations() {
    const Trial& trial = plan_.trials[trials_[0]];
    std::map<bool, std::vector<std::pair<std::string, Vector>>> panels;
    for (const int c :
         {contender({"svm-mmd", "svm-kl", "lmibpi", "auto", "distill", "domain-transfer"}), contender({"svm"})}) {
      if (c < 0 || data_.results[trials_[0]][c].training_scores.size() == 0) continue;
      const Result& result = data_.results[trials_[0]][c];
      panels[false].emplace_back(
          plan_.contenders[c].name,
          deviations_of(result.training_scores, task_labels(set_, trial, trial.split.train)));
      panels[true].emplace_back(plan_.contenders[c].name,
                                deviations_of(result.scores, task_labels(set_, trial, trial.split.test)));
    }
    if (data_.teacher.training_deviations.size() > 0) {
      panels[false].emplace_back("teacher", data_.teacher.training_deviations);
      panels[true].emplace_back("teacher", data_.teacher.held_out_deviations);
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

  void add_falm_rounds() {
    if (contender({"lmibpi"}) < 0) return;
    const Trial& first = plan_.trials[trials_[0]];
    // The paper's solver is slow, so it gets one binary task of at most 50 items a side.
    Trial trial{first.task.binary() ? first.task : Task{0}, "", 0, 0, {}};
    std::array<int, 2> taken{};
    std::ranges::copy_if(
        Random(0).sample(first.split.train, SIZE_MAX), std::back_inserter(trial.split.train),
        [&](int item) { return ++taken[trial.task.relabel(set_.item_labels.labels[item])] <= 50; });
    const Indices row_counts{2, 10, 50};
    Store& store = cache_.store("results v1");
    const Digest key = Hasher()
                           .add("falm rounds")
                           .add(DataDigests(set_).privileged)
                           .add(trial.split.train)
                           .add(first.split.test)
                           .add(trial.task.positive)
                           .digest();
    std::string bytes = store.get(key).value_or("");
    if (bytes.empty()) {
      const auto [rows, owners] = set_.main.rows(first.split.test);
      const Matrix accuracies = plan_.contenders[contender({"lmibpi"})].method->trace->accuracy_by_round(
          training_set(set_, trial.split, trial.task, {}), take(set_.main.view.x, rows),
          task_labels(set_, trial, owners));
      store.put(key, bytes = bytes_of(accuracies.data(), accuracies.size()));
    }
    if (bytes.empty()) return;
    std::vector<Curve> curves;
    const std::size_t rounds = bytes.size() / sizeof(double) / row_counts.size();
    for (const int m : row_counts) {
      Curve curve{fmt::format("m = {}", m), std::vector<double>(rounds), std::vector<double>(rounds)};
      std::memcpy(curve.y.data(), &bytes[curves.size() * rounds * sizeof(double)], rounds * sizeof(double));
      std::iota(curve.x.begin(), curve.x.end(), 1);
      for (double& accuracy : curve.y) accuracy *= 100;
      curves.push_back(curve);
    }
    section("LMIBPI, round by round", fmt::format("The paper's solver with m rows and default settings, on the "
                                                  "first split of the task {}. Nothing is chosen from this plot.",
                                                  trial.task.name(set_.item_labels.classes)));
    plot("lmibpi-rounds", line_chart(curves, {"Round", "Balanced test accuracy, %"}));
  }

  void add_mistakes() {
    const int c = std::max(contender({"auto", "svm"}), 0);
    const Strings& classes = set_.item_labels.classes;
    const Task& kind = plan_.trials.back().task;
    section("Mistakes", fmt::format("Those of {}. In a table, each row is a true class, with the percentage of its "
                                    "test items given to each class. "
                                    "The items shown are those missed by the widest margin.",
                                    plan_.contenders[c].name));
    if ((!kind.binary() || kind.negative >= 0) && std::ssize(classes) <= kMostConfusedClasses)
      plot("confusions", heat_map(row_percentages(confusions(c)), classes, classes, 0));

    std::map<int, std::pair<double, std::string>> worst;
    for (const int t : trials_) {
      const Trial& trial = plan_.trials[t];
      const Matrix& scores = data_.results[t][c].scores;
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
      const Item& item = *data_.assembly.items[number];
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
    for (const Strings& lines : {describe(data_.study), data_.notes}) {
      for (const std::string& line : lines) page_ += fmt::format("<li>{}</li>\n", escape_html(line));
    }
    page_ += "</ul>\n";
    constexpr std::size_t kMostListed = 200;
    section("Skipped files", data_.skipped.empty()
                                 ? "None."
                                 : fmt::format("{} could not be used; skipped.csv lists them all.",
                                               counted(data_.skipped.size(), "file")));
    std::vector<Strings> rows{{"path", "reason"}};
    for (std::size_t i = 0; i < std::min(data_.skipped.size(), kMostListed); ++i)
      rows.push_back({data_.skipped[i].path, data_.skipped[i].reason});
    if (rows.size() > 1) page_ += html_table(rows, false);
  }

  const ReportData& data_;
  const Plan& plan_;
  const Dataset& set_;
  Cache& cache_;
  Indices trials_;
  std::string page_;
  std::map<std::string, std::string> files_;
};

}  // namespace

std::map<std::string, std::string> report_files(const ReportData& data, Cache& cache) {
  return Report(data, cache).files();
}

}  // namespace lupi
