// The files through which other programs join a comparison: splits and scores.

#include "pipeline/stages/given_files.h"

#include "core/csv.h"

namespace lupi {
namespace {

/// The item with a row's id. Spreadsheets drop leading zeros, so a number also matches by its value.
class ItemFinder {
 public:
  explicit ItemFinder(const Assembly& assembly) {
    for (int i = 0; i < std::ssize(assembly.items); ++i) by_id_[assembly.items[i]->id] = i;
    for (int i = 0; i < std::ssize(assembly.items); ++i) {
      if (to_number(assembly.items[i]->id)) by_id_.try_emplace(name_key(assembly.items[i]->id), i);
    }
  }

  std::optional<int> operator()(const std::string& id) const {
    auto found = by_id_.find(id);
    if (found == by_id_.end() && to_number(id)) found = by_id_.find(name_key(id));
    return found != by_id_.end() ? std::optional(found->second) : std::nullopt;
  }

 private:
  std::unordered_map<std::string, int> by_id_;
};

/// The task of that name, and the labels a class that follow an @.
std::pair<Task, int> task_named(const std::string& name, const Strings& classes, const std::string& place) {
  const std::size_t at = name.rfind('@');
  const auto size = at == std::string::npos ? std::nullopt : to_number(name.substr(at + 1));
  const std::string key = name_key(size ? name.substr(0, at) : name);
  for (const char* const kind : {"multiclass", "one-vs-rest", "one-vs-one"}) {
    for (const Task& task : make_tasks(kind, static_cast<int>(classes.size()))) {
      if (name_key(task.name(classes)) == key) return {task, static_cast<int>(size.value_or(0))};
    }
  }
  fail("{}: the task '{}' is not multiclass, a class, or 'A vs B'", place, name);
}

void check_trial(Trial& trial, const Assembly& assembly, const fs::path& path) {
  const Population& population = assembly.data.population;
  Indices all;
  for (Indices* const items : {&trial.split.train, &trial.split.unlabelled, &trial.split.test}) {
    std::ranges::sort(*items);
    all.insert(all.end(), items->begin(), items->end());
    for (const int item : *items) {
      if (items != &trial.split.unlabelled &&
          (population.labels[item] == kUnlabelled || !trial.task.includes(population.labels[item]))) {
        fail("{}: '{}' has no label of the task {}", path.string(), assembly.items[item]->id, trial.name);
      }
    }
  }
  std::ranges::sort(all);
  if (const auto twice = std::ranges::adjacent_find(all); twice != all.end()) {
    fail("{}: '{}' is listed twice in one split of {}", path.string(), assembly.items[*twice]->id, trial.name);
  }
  if (trial.split.train.empty() || trial.split.test.empty())
    fail("{}: a split of {} lacks train or test items", path.string(), trial.name);
}

/// A row of scores from a column for each class; else from `label`; else, in a binary task, from `score`.
class ScoreReader {
 public:
  ScoreReader(const Csv& csv, const Strings& classes)
      : csv_(csv), classes_(classes), label_(csv.column({"label", "prediction"})), score_(csv.column({"score"})) {
    for (const std::string& name : classes) {
      if (const auto column = csv.column({name})) class_columns_.push_back(*column);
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
      const auto found = std::ranges::find(classes_, name_key(label), name_key);
      if (found == classes_.end() && !(task.binary() && name_key(label) == "rest"))
        fail("{}: '{}' is not one of the classes", csv_.place(row), label);
      scores[task.relabel(static_cast<int>(found - classes_.begin()))] =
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
  std::optional<std::size_t> label_;
  std::optional<std::size_t> score_;
  std::vector<std::size_t> class_columns_;
  bool probabilities_ = true;
};

}  // namespace

std::vector<Trial> read_splits(const fs::path& path, const Assembly& assembly) {
  const Csv csv(path);
  const std::size_t id_column = csv.required_column("id");
  const std::size_t role_column = csv.required_column("role");
  const auto task_column = csv.column({"task"});
  const auto repeat_column = csv.column({"repeat"});
  const ItemFinder find(assembly);
  Strings order;
  std::map<std::string, std::map<double, Trial>> by_task;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const std::string name = task_column ? csv.text(row, task_column) : "multiclass";
    if (!by_task.contains(name)) order.push_back(name);
    const double repeat = repeat_column ? csv.finite_number(row, *repeat_column) : 0;
    const auto [entry, added] = by_task[name].try_emplace(repeat);
    Trial& trial = entry->second;
    if (added) trial.name = name;
    if (added)
      std::tie(trial.task, trial.size) = task_named(name, assembly.data.population.classes, csv.place(row));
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
      check_trial(trial, assembly, path);
      trial.repeat = repeat++;
      trials.push_back(std::move(trial));
    }
  }
  return trials;
}

std::string splits_csv(const std::vector<Trial>& trials, const Assembly& assembly) {
  std::string text = "task,repeat,id,role\n";
  for (const Trial& trial : trials) {
    for (const auto& [role, items] : {std::pair("train", &trial.split.train),
                                      {"unlabelled", &trial.split.unlabelled},
                                      {"test", &trial.split.test}}) {
      for (const int item : *items)
        text += csv_line({trial.name, std::to_string(trial.number), assembly.items[item]->id, role});
    }
  }
  return text;
}

std::vector<Matrix> read_scores(const fs::path& path, const std::vector<Trial>& trials, const Assembly& assembly) {
  const Csv csv(path);
  const std::size_t id_column = csv.required_column("id");
  const auto task_column = csv.column({"task"});
  const auto repeat_column = csv.column({"repeat"});
  const ItemFinder find(assembly);
  std::map<std::tuple<std::string, double, int>, std::size_t> rows;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const auto item = find(csv.text(row, id_column));
    if (item && !rows.try_emplace({name_key(csv.text(row, task_column)),
                                   repeat_column ? csv.finite_number(row, *repeat_column) : 0, *item},
                                  row)
                     .second) {
      fail("{}: '{}' is scored twice in one task and repeat", csv.place(row), csv.text(row, id_column));
    }
  }
  const ScoreReader read(csv, assembly.data.population.classes);
  std::vector<Matrix> all;
  for (const Trial& trial : trials) {
    Matrix& scores = all.emplace_back(trial.split.test.size(),
                                      trial.task.binary() ? 2 : assembly.data.population.classes.size());
    for (Index i = 0; i < scores.rows(); ++i) {
      const auto row = rows.find(
          {task_column ? name_key(trial.name) : "", repeat_column ? trial.number : 0, trial.split.test[i]});
      if (row == rows.end())
        fail("{} has no score for '{}' in task {}, repeat {}", path.string(),
             assembly.items[trial.split.test[i]]->id, trial.name, trial.number);
      scores.row(i) = read(row->second, trial.task);
    }
  }
  return all;
}

}  // namespace lupi
