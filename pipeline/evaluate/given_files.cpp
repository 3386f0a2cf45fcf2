// The files through which other programs join a comparison: splits and scores.

#include "pipeline/evaluate/given_files.h"

#include <set>

#include "core/csv.h"
#include "extract/unicode.h"
#include "pipeline/data/tables/name_finder.h"

namespace lupi {
namespace {

/// The item with a row's id, in any Unicode form. Spreadsheets drop leading zeros, so digits also match by their
/// value, if only one item has it.
class ItemFinder {
 public:
  explicit ItemFinder(const MainItems& main) {
    for (int i = 0; i < std::ssize(main.items); ++i) {
      const std::string& id = main.items[i]->id;
      by_id_[composed(id)] = i;
      if (const auto value = plain_digits(id)) by_value_[*value].push_back(i);
    }
  }

  std::optional<int> operator()(const std::string& id) const {
    if (const auto same = by_id_.find(composed(id)); same != by_id_.end()) return same->second;
    const auto equal = by_value_.find(plain_digits(id).value_or("none"));
    return equal != by_value_.end() && equal->second.size() == 1 ? std::optional(equal->second[0]) : std::nullopt;
  }

 private:
  /// A whole number of any length, without leading zeros or the .0 of a column of floats.
  static std::optional<std::string> plain_digits(std::string_view id) {
    if (id.ends_with(".0")) id.remove_suffix(2);
    if (id.empty() || id.find_first_not_of("0123456789") != std::string_view::npos) return std::nullopt;
    return std::string(id.substr(std::min(id.find_first_not_of('0'), id.size())));
  }

  std::unordered_map<std::string, int> by_id_;
  std::unordered_map<std::string, Indices> by_value_;
};

class TaskFinder {
 public:
  TaskFinder(const Strings& classes, bool with_pairs) {
    for (const TaskKind kind : {TaskKind::multiclass, TaskKind::one_vs_rest, TaskKind::one_vs_one}) {
      // Pairs of classes are many, and only a name with "vs" can mean one.
      if (kind == TaskKind::one_vs_one && !with_pairs) continue;
      for (const Task& task : make_tasks(kind, static_cast<int>(classes.size()))) {
        tasks_.push_back(task);
        find_.add(task.name(classes));
      }
    }
  }

  /// The task of that name, and the labels a class that follow an @.
  std::pair<Task, int> operator()(const std::string& name, const std::string& place) const {
    const std::size_t at = name.rfind('@');
    const auto size = at == std::string::npos ? std::nullopt : to_number(name.substr(at + 1));
    const std::optional<int> found = find_(size ? name.substr(0, at) : name);
    if (!found) fail("{}: the task '{}' is not multiclass, a class, or 'A vs B'", place, name);
    return {tasks_[*found], static_cast<int>(size.value_or(kEveryLabel))};
  }

 private:
  std::vector<Task> tasks_;
  NameFinder find_;
};

void check_trial(Trial& trial, const MainItems& main, const fs::path& path) {
  const ItemLabels& item_labels = main.labels;
  Indices all;
  for (Indices* const items : {&trial.split.train, &trial.split.unlabelled, &trial.split.test}) {
    std::ranges::sort(*items);
    all.insert(all.end(), items->begin(), items->end());
    for (const int item : *items) {
      if (items != &trial.split.unlabelled &&
          (item_labels.labels[item] == kUnlabelled || !trial.task.includes(item_labels.labels[item]))) {
        fail("{}: '{}' has no label of the task {}", path.string(), main.items[item]->id, trial.name);
      }
    }
  }
  std::ranges::sort(all);
  if (const auto twice = std::ranges::adjacent_find(all); twice != all.end()) {
    fail("{}: '{}' is listed twice in one split of {}", path.string(), main.items[*twice]->id, trial.name);
  }
  if ((trial.split.train.empty() && trial.split.unlabelled.empty()) || trial.split.test.empty())
    fail("{}: a split of {} lacks train or test items", path.string(), trial.name);
}

/// A row of scores from a column for each class; else from `label`; else, in a binary task, from `score`.
class ScoreReader {
 public:
  ScoreReader(const Csv& csv, const Strings& classes)
      : csv_(csv),
        classes_(classes),
        find_class_(classes),
        label_(csv.column({"prediction", "label"})),
        score_(csv.column({"score"})) {
    const NameFinder find_column(csv.header());
    for (const std::string& name : classes) {
      const std::optional<int> column = find_column(name);
      if (column && !contains(class_columns_, *column)) class_columns_.push_back(*column);
    }
    for (std::size_t row = 0; score_ && row < csv.rows(); ++row) {
      probabilities_ = probabilities_ && std::abs(csv.finite_number(row, *score_) - 0.5) <= 0.5;
    }
  }

  RowVector operator()(std::size_t row, const Task& task) const {
    RowVector scores = RowVector::Zero(task.binary() ? 2 : std::ssize(classes_));
    if (class_columns_.size() == classes_.size()) {
      scores.setConstant(-HUGE_VAL);
      for (int c = 0; c < std::ssize(classes_); ++c) {
        if (task.includes(c))
          scores[task.relabel(c)] = std::max(scores[task.relabel(c)], csv_.finite_number(row, class_columns_[c]));
      }
    } else if (label_) {
      const std::string label = csv_.text(row, label_);
      const std::optional<int> found = find_class_(label);
      if (!found && !(task.binary() && name_key(label) == "rest"))
        fail("{}: '{}' is not one of the classes", csv_.place(row), label);
      scores[task.relabel(found.value_or(static_cast<int>(classes_.size())))] =
          score_ && probabilities_ ? std::max(csv_.finite_number(row, *score_), 1e-9) : 1;
    } else if (score_ && task.binary()) {
      scores[1] = csv_.finite_number(row, *score_) - (probabilities_ ? 0.5 : 0);
    } else {
      fail("{}: scores need a `label` column, a column for each class, or in a binary task a `score` column",
           csv_.place(row));
    }
    return scores;
  }

 private:
  const Csv& csv_;
  const Strings& classes_;
  NameFinder find_class_;
  std::optional<std::size_t> label_;
  std::optional<std::size_t> score_;
  Indices class_columns_;
  bool probabilities_ = true;
};

}  // namespace

std::vector<Trial> read_splits(const fs::path& path, const MainItems& main) {
  const Csv csv(path);
  const std::size_t id_column = csv.required_column("id");
  const std::size_t role_column = csv.required_column("role");
  const auto task_column = csv.column({"task"});
  const auto repeat_column = csv.column({"repeat"});
  const ItemFinder find(main);
  const auto names_pair = [&](int row) {
    return lower(csv.text(row, task_column)).find("vs") != std::string::npos;
  };
  const TaskFinder find_task(main.labels.classes,
                             std::ranges::any_of(all_indices(static_cast<Index>(csv.rows())), names_pair));

  Strings order;
  std::map<std::string, std::map<double, Trial>> by_task;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const auto [task, size] = find_task(task_column ? csv.text(row, task_column) : "multiclass", csv.place(row));
    const std::string name = task.name(main.labels.classes) + (size != kEveryLabel ? fmt::format("@{}", size) : "");
    if (!by_task.contains(name)) order.push_back(name);
    const double repeat = repeat_column ? csv.finite_number(row, *repeat_column) : 0;
    Trial& trial = by_task[name][repeat];
    trial.name = name;
    trial.task = task;
    trial.size = size;
    trial.number = static_cast<int>(repeat);

    const auto item = find(csv.text(row, id_column));
    if (!item) fail("{}: no usable item has the id '{}'", csv.place(row), csv.text(row, id_column));
    const std::string role = lower(csv.text(row, role_column));
    if (role != "train" && role != "test" && role != "unlabelled" && role != "unlabeled")
      fail("{}: the role is '{}', but must be train, unlabelled or test", csv.place(row), role);
    (role == "train"  ? trial.split.train
     : role == "test" ? trial.split.test
                      : trial.split.unlabelled)
        .push_back(*item);
  }
  if (order.empty()) fail("{} lists no items", path.string());
  std::vector<Trial> trials;
  for (const std::string& name : order) {
    if (by_task[name].size() != by_task[order[0]].size())
      fail("{}: every task must have the same number of repeats", path.string());
    int repeat = 0;
    for (auto& [number, trial] : by_task[name]) {
      check_trial(trial, main, path);
      trial.repeat = repeat++;
      trials.push_back(std::move(trial));
    }
  }
  return trials;
}

std::string splits_csv(const std::vector<Trial>& trials, const MainItems& main) {
  std::string text = "task,repeat,id,role\n";
  for (const Trial& trial : trials) {
    for (const auto& [role, items] : {std::pair("train", &trial.split.train),
                                      {"unlabelled", &trial.split.unlabelled},
                                      {"test", &trial.split.test}}) {
      for (const int item : *items)
        text += csv_line({trial.name, std::to_string(trial.number), main.items[item]->id, role});
    }
  }
  return text;
}

std::vector<Matrix> read_scores(const fs::path& path, const std::vector<Trial>& trials, const MainItems& main) {
  const Csv csv(path);
  const std::size_t id_column = csv.required_column("id");
  const auto task_column = csv.column({"task"});
  const auto repeat_column = csv.column({"repeat"});
  const ItemFinder find(main);
  std::set<std::string> task_names;
  for (const Trial& trial : trials) task_names.insert(trial.name);
  const NameFinder find_task(Strings(task_names.begin(), task_names.end()));
  const auto task_number = [&](const std::string& name) { return task_column ? find_task(name) : 0; };

  std::map<std::tuple<std::optional<int>, double, int>, std::size_t> rows;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const std::optional<int> item = find(csv.text(row, id_column));
    const std::optional<int> task = task_number(csv.text(row, task_column));
    if (!item || !task) continue;
    const double repeat = repeat_column ? csv.finite_number(row, *repeat_column) : 0;
    if (!rows.try_emplace({task, repeat, *item}, row).second)
      fail("{}: '{}' is scored twice in one task and repeat", csv.place(row), csv.text(row, id_column));
  }

  const ScoreReader read(csv, main.labels.classes);
  std::vector<Matrix> all;
  for (const Trial& trial : trials) {
    Matrix& scores =
        all.emplace_back(trial.split.test.size(), trial.task.binary() ? 2 : main.labels.classes.size());
    for (Index i = 0; i < scores.rows(); ++i) {
      const auto row = rows.find({task_number(trial.name), repeat_column ? trial.number : 0, trial.split.test[i]});
      if (row == rows.end())
        fail("{} has no score for '{}' in task {}, repeat {}", path.string(), main.items[trial.split.test[i]]->id,
             trial.name, trial.number);
      scores.row(i) = read(row->second, trial.task);
    }
  }
  return all;
}

}  // namespace lupi
