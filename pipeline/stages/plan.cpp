#include "pipeline/stages/plan.h"

#include <unistd.h>

#include <unordered_map>
#include <unordered_set>

#include "core/parallel.h"
#include "learn/metrics.h"
#include "pipeline/console.h"

namespace lupi {
namespace {

/// Of processor time, so that the default methods are the same on any machine: 20 minutes on two cores.
constexpr double kLongestDefaultSeconds = 2400;

/// Why a method cannot run on this data; empty if it can.
std::string obstacle(const Method& method, const Dataset& data) {
  const auto unmet = unmet_requirement(method.needs, available_in(data));
  if (!unmet) return "";
  switch (unmet->supplied_by) {
    case UnmetRequirement::Supply::any_source:
      return unmet->what + " (--paired or --unpaired)";
    case UnmetRequirement::Supply::paired_source:
      return unmet->what + " (--paired)";
    default:
      return unmet->what;
  }
}

ProblemSize size_of(const Dataset& data, const Trial& trial) {
  ProblemSize size{static_cast<double>(data.main.rows(trial.split.train).first.size()),
                   static_cast<double>(trial.split.unlabelled.size()),
                   static_cast<double>(width_of(data.main.view.layout))};
  size.classes = trial.task.binary() ? 2 : static_cast<double>(data.item_labels.classes.size());
  size.histograms = std::ranges::all_of(data.main.view.layout,
                                        [](const Block& block) { return block.kind == FeatureKind::histogram; });
  if (data.paired) size.privileged_width = static_cast<double>(width_of(data.paired->view.layout));
  for (const UnpairedItems& collection : data.unpaired)
    size.privileged +=
        static_cast<double>(collection.items.rows(all_indices(std::ssize(collection.labels))).first.size());
  return size;
}

/// On one thread.
double estimated_seconds(const Method& method, const Dataset& data, const std::vector<Trial>& trials) {
  double total = 0;
  for (const Trial& trial : trials) total += method.seconds(size_of(data, trial));
  return total * (method.needs.privileged == PrivilegedUse::required ? 2 : 1);
}

void check_memory(const Dataset& data) {
  // The features, and for each thread a training set with its normalised copy and that copy's folds.
  const double values =
      static_cast<double>(data.main.view.x.rows()) * static_cast<double>(width_of(data.main.view.layout));
  const double needed = values * (4 + 14 * thread_budget());
  const double memory =
      static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGE_SIZE));
  if (needed > memory) {
    fail(
        "learning would take about {:.0f} GB, and this machine has {:.0f}; lower --threads, or use a narrower "
        "recipe",
        needed / 1e9, memory / 1e9);
  }
}

void choose_contenders(Plan& plan, const Dataset& data, const Experiment& experiment) {
  const bool by_default = !experiment.options.has("methods");
  const bool privileged = data.paired || data.attributes || !data.unpaired.empty();
  double total = 0;
  for (const std::string& name :
       by_default ? Strings{"svm", "svm-mmd", "lmibpi", "auto"} : experiment.list("methods")) {
    const Method& method = find_named(methods(), lower(name), "method");
    if (const std::string missing = obstacle(method, data); !missing.empty()) {
      if (by_default) continue;
      Strings possible;
      for (const Method& other : methods()) {
        if (obstacle(other, data).empty()) possible.push_back(other.name);
      }
      fail<UsageError>("{} needs {}; these methods would work: {}", method.name, missing, join(possible));
    }
    const double seconds = estimated_seconds(method, data, plan.trials);
    if (by_default && method.needs.privileged == PrivilegedUse::required && seconds > kLongestDefaultSeconds) {
      plan.notes.push_back(fmt::format(
          "{} is left out, since it would take about {} of processor time; name it in --methods to run it",
          method.name, duration_text(seconds)));
      continue;
    }
    total += seconds / thread_budget();
    experiment.grid_of(method);
    plan.contenders.push_back({method.name, Contender::Kind::real, &method});
    if (!experiment.options.flag("controls") || !privileged || method.needs.privileged == PrivilegedUse::none)
      continue;
    plan.contenders.push_back({method.name + "/placebo", Contender::Kind::placebo, &method});
    if (method.name == "auto") plan.contenders.push_back({"auto/main-only", Contender::Kind::main_only, &method});
  }
  if (total > 120) plan.notes.push_back(fmt::format("evaluation should take about {}", duration_text(total)));
  for (const auto& [name, file] : experiment.scores) {
    if (std::ranges::count(plan.contenders, name, &Contender::name) > 0)
      fail<UsageError>("--scores {} has the name of a method; choose another", name);
    if (!fs::exists(file)) fail("{} does not exist", file.string());
    plan.contenders.push_back({name, Contender::Kind::external, nullptr, file});
  }
  for (const auto& [name, grid] : experiment.settings) {
    if (name != "all" && !experiment.options.has("protocol") &&
        std::ranges::count(plan.contenders, name, &Contender::name) == 0) {
      plan.notes.push_back(
          fmt::format("the settings of {} have no effect, since it is not among the methods", name));
    }
  }
}

/// Takes whatever is tied to a test item out of the training side, and returns how many items that was.
std::size_t remove_tied(Split& split, const Indices& test_side, const ItemLabels& item_labels) {
  const Indices sets = take(item_labels.sets, test_side);
  const std::unordered_set<int> held_out(sets.begin(), sets.end());
  const auto tied = [&](int item) { return held_out.contains(item_labels.sets[item]); };
  return std::erase_if(split.train, tied) + std::erase_if(split.unlabelled, tied);
}

/// The item_labels without the items that are tied to a given test set. Returns how many those are.
std::size_t hide_tied(ItemLabels& item_labels, const Indices& given) {
  Split all{
      indices_where(std::ssize(item_labels.labels), [&](int i) { return !std::ranges::binary_search(given, i); }),
      {},
      {}};
  const Indices before = all.train;
  const std::size_t count = remove_tied(all, given, item_labels);
  for (const int item : before) {
    if (!std::ranges::binary_search(all.train, item)) item_labels.labels[item] = kUnlabelled;
  }
  return count;
}

void refuse_emptied_class(ItemLabels item_labels, const Indices& given) {
  for (const int item : given) item_labels.labels[item] = kUnlabelled;
  const Vector counts = class_counts(item_labels.labels, static_cast<int>(item_labels.classes.size()));
  if (Index emptied = 0; counts.minCoeff(&emptied) == 0) {
    fail(
        "every training item of the class '{}' shares a group with a test item, or is a copy of one; split by "
        "group, or give --group '(.*)' to ignore the groups",
        item_labels.classes[emptied]);
  }
}

/// A few copies are kept out of training. Where most of a test set is copied, it was not held out at all.
void refuse_copied_test_set(const Assembly& assembly) {
  std::unordered_map<int, const Item*> trained;
  for (const Item* const item : assembly.items) {
    if (!item->test && !item->label.empty() && item->copy_set >= 0) trained.try_emplace(item->copy_set, item);
  }
  Strings copies;
  std::size_t tested = 0;
  for (const Item* const item : assembly.items) {
    if (!item->test || item->label.empty()) continue;
    ++tested;
    if (trained.contains(item->copy_set))
      copies.push_back(fmt::format("{} = {}", item->id, trained.at(item->copy_set)->id));
  }
  if (2 * copies.size() > tested) {
    fail("{} of {} are copies of training items ({}); test on other items, or remove the copies from one side",
         copies.size(), counted(tested, "test item"), some_of(copies));
  }
}

void draw_trials(Plan& plan, const Assembly& assembly, const Experiment& experiment) {
  const Options& options = experiment.options;
  ItemLabels item_labels = assembly.data.item_labels;
  const Indices given = indices_where(std::ssize(assembly.items), [&](int i) { return assembly.items[i]->test; });
  if (const std::size_t tied = hide_tied(item_labels, given); tied > 0) {
    plan.notes.push_back(fmt::format("{} tied to the test set by group or content, and kept out of training",
                                     counted(tied, "item")));
    refuse_emptied_class(item_labels, given);
  }
  plan.fixed_test = assembly.has_fixed_test();
  // With every label kept and a fixed test set, only the placebos would differ between repeats.
  const bool one_split = plan.fixed_test && !options.has("train-per-class") &&
                         options.text("tasks") == "multiclass" && !options.has("test-per-class");
  plan.repeats = std::min(options.integer("repeats"), one_split ? 1 : INT_MAX);
  const Strings sizes = options.has("train-per-class") ? experiment.list("train-per-class") : Strings{"0"};
  SplitOptions drawing{0, options.integer("test-per-class"), options.number("test-share"),
                       static_cast<std::uint64_t>(options.integer("seed"))};
  for (const std::string& size : sizes)
    drawing.train_per_class = std::max(drawing.train_per_class, static_cast<int>(to_number(size).value_or(0)));
  std::vector<std::vector<bool>> sides;
  for (int repeat = 0; repeat < plan.repeats; ++repeat) {
    sides.push_back(plan.fixed_test ? std::vector<bool>(item_labels.labels.size())
                                    : choose_test_side(item_labels, drawing, repeat));
    for (const int item : given) sides.back()[item] = true;
  }
  Strings untestable;
  for (const std::string& size : sizes) {
    drawing.train_per_class = static_cast<int>(to_number(size).value_or(0));
    for (const Task& task : make_tasks(options.text("tasks") == "multiclass"    ? TaskKind::multiclass
                                       : options.text("tasks") == "one-vs-rest" ? TaskKind::one_vs_rest
                                                                                : TaskKind::one_vs_one,
                                       static_cast<int>(item_labels.classes.size()))) {
      const std::string name = task.name(item_labels.classes) + (sizes.size() > 1 ? "@" + size : "");
      std::vector<Trial> trials;
      for (int repeat = 0; repeat < plan.repeats; ++repeat) {
        trials.emplace_back(task, name, drawing.train_per_class, repeat,
                            draw_split(item_labels, sides[repeat], task, drawing, repeat));
        remove_tied(trials.back().split, given, item_labels);
      }
      if (std::ranges::any_of(trials, [](const Trial& trial) { return trial.split.test.empty(); })) {
        untestable.push_back(name);
      } else {
        std::ranges::move(trials, std::back_inserter(plan.trials));
      }
    }
  }
  if (!untestable.empty() && !plan.trials.empty())
    plan.notes.push_back("tasks left out, with nothing to test on: " + some_of(untestable));
}

void take_given_trials(Plan& plan, const Assembly& assembly, const fs::path& file) {
  plan.trials = read_splits(file, assembly);
  std::size_t tied = 0;
  plan.fixed_test = true;
  for (std::size_t t = 0; t < plan.trials.size(); ++t) {
    Trial& trial = plan.trials[t];
    tied = std::max(tied, remove_tied(trial.split, trial.split.test, assembly.data.item_labels));
    plan.repeats = std::max(plan.repeats, trial.repeat + 1);
    if (trial.repeat > 0 && trial.split.test != plan.trials[t - 1].split.test) plan.fixed_test = false;
  }
  if (tied > 0)
    plan.notes.push_back(fmt::format("up to {} of a given split tied to its test items, and kept out of training",
                                     counted(tied, "item")));
}

}  // namespace

Indices Plan::headline_trials() const {
  return indices_where(std::ssize(trials), [&](int t) { return trials[t].size == trials.back().size; });
}

Strings Plan::method_names() const {
  Strings names;
  for (const Contender& contender : contenders) {
    if (contender.kind == Contender::Kind::real) names.push_back(contender.name);
  }
  return names;
}

Plan make_plan(const Assembly& assembly, const Experiment& experiment) {
  const Dataset& data = assembly.data;
  if (data.item_labels.classes.size() < 2) {
    fail(
        "{} has {}, and learning needs two: give the folder that holds the class folders, a `label` column, or "
        "--label REGEX",
        experiment.main.path.string(),
        data.item_labels.classes.empty() ? "no labels" : "only the class " + data.item_labels.classes[0]);
  }
  check_memory(data);
  refuse_copied_test_set(assembly);
  Plan plan;
  if (experiment.options.has("splits")) {
    take_given_trials(plan, assembly, experiment.options.text("splits"));
  } else {
    draw_trials(plan, assembly, experiment);
  }
  int tied = 0;
  for (const Trial& trial : plan.trials) tied = std::max(tied, count_tied_to_test(data, trial.split));
  if (tied > 0)
    plan.notes.push_back(fmt::format("up to {} tied to a split's test items, and kept out of its training",
                                     counted(tied, "unpaired item")));
  choose_contenders(plan, data, experiment);
  return plan;
}

}  // namespace lupi
