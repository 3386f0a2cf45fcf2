#include "pipeline/evaluate/time_budget.h"

#include "core/parallel.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// Of processor time, so that the default methods are the same on any machine: 20 minutes on two cores.
constexpr double kLongestDefaultSeconds = 2400;
constexpr double kSecondsWorthMentioning = 120;

ProblemSize problem_size(const Dataset& data, const Trial& trial) {
  ProblemSize size{.labelled = static_cast<double>(data.main.rows(trial.split.train).first.size()),
                   .unlabelled = static_cast<double>(trial.split.unlabelled.size()),
                   .width = static_cast<double>(width_of(data.main.view.layout)),
                   .classes = trial.task.binary() ? 2 : static_cast<double>(data.item_labels.classes.size()),
                   .histograms = holds_only_histograms(data.main.view.layout)};
  if (data.twins()) size.privileged_width = static_cast<double>(width_of(data.twins()->view.layout));
  for (const UnpairedItems& source : data.unpaired) {
    for (const Indices& rows : source.items.rows_of) size.privileged += static_cast<double>(rows.size());
  }
  return size;
}

/// On one thread, with its placebo.
double estimated_seconds(const Method& method, const std::vector<ProblemSize>& sizes) {
  double total = 0;
  for (const ProblemSize& size : sizes) total += method.seconds(size);
  return method.needs.privileged == PrivilegedUse::required ? 2 * total : total;
}

}  // namespace

AffordableVariants affordable_variants(const Plan& plan, const Dataset& data, const std::vector<Trial>& trials) {
  std::vector<ProblemSize> sizes;
  sizes.reserve(trials.size());
  for (const Trial& trial : trials) sizes.push_back(problem_size(data, trial));

  AffordableVariants kept{.variants = plan.variants, .notes = {}};
  double wall_seconds = 0;
  for (const Variant& variant : plan.variants) {
    if (variant.kind != Variant::Kind::real) continue;
    const double seconds = estimated_seconds(*variant.method, sizes);
    const bool dispensable = plan.config.methods.named.empty() && variant.method->role == MethodRole::published;
    if (!dispensable || seconds <= kLongestDefaultSeconds) {
      wall_seconds += seconds / thread_budget();
      continue;
    }
    std::erase_if(kept.variants, [&](const Variant& other) { return other.method == variant.method; });
    kept.notes.push_back(fmt::format(
        "{} is left out, since it would take about {} of processor time; name it in --methods to run it",
        variant.name, duration_text(seconds)));
  }

  if (wall_seconds > kSecondsWorthMentioning)
    kept.notes.push_back(fmt::format("evaluation should take about {}", duration_text(wall_seconds)));
  return kept;
}

}  // namespace lupi
