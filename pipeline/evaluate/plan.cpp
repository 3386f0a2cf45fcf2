#include "pipeline/evaluate/plan.h"

#include <unistd.h>

#include "core/parallel.h"
#include "pipeline/data/teacher_sources.h"
#include "pipeline/evaluate/trials.h"

namespace lupi {
namespace {

bool every_labelled_item_has_a_twin(const Source& main, const std::vector<Indices>& twins_of) {
  for (std::size_t i = 0; i < main.items.size(); ++i) {
    if (main.items[i].wanted && !main.items[i].label.empty() && twins_of[i].empty()) return false;
  }
  return true;
}

/// What the data will offer once it is extracted.
AvailableData available_in_catalog(const Catalog& catalog, const ExperimentConfig& config) {
  const FeatureSpace main = feature_space(catalog.main(), {});
  AvailableData available{.main_width = width_of(main.layout)};
  Index paired_width = 0;
  bool twins_complete = true;
  for (std::size_t s = 1; s < catalog.sources.size(); ++s) {
    const Source& source = catalog.sources[s];
    const FeatureSpace space = feature_space(source, {});
    if (source.table.by_class) {
      available.twins_by_class = true;
      available.equal_widths = false;
    } else if (source.spec.role == SourceSpec::Role::paired) {
      available.real_twins = true;
      paired_width += width_of(space.layout);
      twins_complete = twins_complete && every_labelled_item_has_a_twin(catalog.main(), catalog.twins_of[s]);
    } else {
      available.unpaired = true;
      available.unpaired_in_same_space = available.unpaired_in_same_space || same_features(main, space);
      available.equal_widths = available.equal_widths && width_of(space.layout) == available.main_width;
    }
  }

  available.teacher = catalog.teacher.has_value();
  available.class_texts = catalog.class_texts.has_value();
  available.two_labelled_classes =
      catalog.classes.size() - catalog.named_only.size() >= 2 && !config.trials.hides_every_label();
  if (config.data.pair_within_class && available.unpaired) available.twins_by_class = true;
  if (catalog.teacher && !available.real_twins && !available.twins_by_class) {
    available.real_twins = true;
    paired_width = width_of(feature_space(*catalog.teacher, {}).layout);
  }

  available.twin_for_every_label = available.real_twins && twins_complete;
  if (available.real_twins && paired_width != available.main_width) available.equal_widths = false;
  return available;
}

std::string_view flags_that_supply(UnmetRequirement::Supply supply) {
  if (supply == UnmetRequirement::Supply::any_source) return " (--paired or --unpaired)";
  return supply == UnmetRequirement::Supply::paired_source ? " (--paired)" : "";
}

std::vector<const Method*> default_methods(const AvailableData& available) {
  std::vector<const Method*> chosen;
  for (const Method& method : methods()) {
    if (method.role != MethodRole::on_request && !unmet_requirement(method.needs, available))
      chosen.push_back(&method);
  }
  std::ranges::stable_sort(chosen, {}, &Method::role);
  return chosen;
}

void add_method(Variants& variants, const Method& method, bool with_controls) {
  variants.push_back({.name = method.name, .method = &method});
  if (!with_controls || method.needs.privileged == PrivilegedUse::none) return;

  variants.push_back({.name = method.name + "/placebo", .kind = Variant::Kind::placebo, .method = &method});
  if (method.needs.privileged == PrivilegedUse::optional)
    variants.push_back({.name = method.name + "/main-only", .kind = Variant::Kind::main_only, .method = &method});
}

/// The rows that show what each source adds to the others, and what the teacher could do by itself.
void add_source_variants(Variants& variants, const Method& method, const Catalog& catalog, bool with_controls) {
  const Strings names = privileged_source_names(catalog);
  for (std::size_t s = 0; with_controls && names.size() > 1 && s < names.size(); ++s) {
    variants.push_back({.name = fmt::format("{}/without-{}", method.name, names[s]),
                        .kind = Variant::Kind::without_source,
                        .method = &method,
                        .source = s});
  }

  const bool can_learn = catalog.teacher_reads_texts() || with_controls;
  if (catalog.teacher && can_learn)
    variants.push_back({.name = "teacher", .kind = Variant::Kind::teacher_alone, .method = &method});
}

bool has_variant_named(const Variants& variants, const std::string& name) {
  return std::ranges::count(variants, name, &Variant::name) > 0;
}

void add_given_scores(Variants& variants, const MethodOptions& options) {
  for (const auto& [name, file] : options.scores) {
    if (has_variant_named(variants, name))
      fail<UsageError>("--scores {} has the name of a method; choose another", name);
    if (!fs::exists(file)) fail("{} does not exist", file.string());
    variants.push_back({.name = name, .kind = Variant::Kind::external, .scores = file});
  }
}

void check_classes(const Catalog& catalog, const TrialOptions& options) {
  check_labels(catalog.main());
  if (contains(options.train_per_class, 0) && !catalog.class_texts && !catalog.classes.empty())
    fail<UsageError>("--train-per-class 0 needs a network that reads the class names, such as --teacher {}",
                     kSuggestedTeacher);
  if (options.tasks == TaskKind::one_vs_one && !catalog.named_only.empty())
    fail<UsageError>("--tasks one-vs-one needs labels of every class, to find each pair's items");
  if (catalog.classes.size() >= 2) return;

  if (catalog.classes.size() == catalog.named_only.size() && catalog.teacher_reads_texts())
    fail<UsageError>("{} has no labels; name two or more classes with --classes A,B,C",
                     catalog.main().spec.path.string());
  fail(
      "{} has {}, and learning needs two: give the folder that holds the class folders, a `label` column, or "
      "--label REGEX",
      catalog.main().spec.path.string(),
      catalog.classes.empty() ? "no labels" : "only the class " + catalog.classes[0]);
}

/// Splits depend on which files can be decoded and which are copies, so they are drawn after extraction. One of
/// them is tried now, so that a class that is too small is known before hours of it.
void check_that_items_suffice(const Catalog& catalog, const ExperimentConfig& config, Index width) {
  const Source& main = catalog.main();
  if (std::ranges::all_of(catalog.sources,
                          [](const Source& one) { return input_kind(one.media) == InputKind::table; }))
    return;
  const Indices wanted = indices_where(std::ssize(main.items), [&](int i) { return main.items[i].wanted; });
  check_memory(std::ssize(wanted), width);

  TrialOptions one_repeat = config.trials;
  one_repeat.repeats = std::min(one_repeat.repeats, 1);
  make_trials(main_items(catalog, wanted, ties_by_name(catalog)), one_repeat, config.seed);
}

}  // namespace

std::optional<int> find_variant(const Variants& variants, const Method* method, Variant::Kind kind) {
  for (int v = 0; v < std::ssize(variants); ++v) {
    if (variants[v].method == method && variants[v].kind == kind) return v;
  }
  return std::nullopt;
}

std::optional<int> find_variant(const Variants& variants, MethodRole role) {
  return find_variant(variants, &method_with(role));
}

Plan make_plan(const Catalog& catalog, const ExperimentConfig& config) {
  check_classes(catalog, config.trials);
  const AvailableData available = available_in_catalog(catalog, config);
  check_that_items_suffice(catalog, config, available.main_width);

  const MethodOptions& options = config.methods;
  const bool with_controls = options.controls && available.any_privileged() && available.two_labelled_classes;
  Plan plan{.config = config};
  for (const Method* const method : options.named.empty() ? default_methods(available) : options.named) {
    require_suitable(*method, available);
    options.grid_of(*method);  // Throws now at a value that this method does not take.
    add_method(plan.variants, *method,
               with_controls && (available.any_source() || method->needs.reads_class_texts));
    if (method->role == MethodRole::recommended)
      add_source_variants(plan.variants, *method, catalog, with_controls);
  }
  add_given_scores(plan.variants, options);

  for (const auto& [name, grid] : options.settings) {
    if (name != kAllMethods && config.protocol.empty() && !has_variant_named(plan.variants, name))
      plan.notes.push_back(
          fmt::format("the settings of {} have no effect, since it is not among the methods", name));
  }
  return plan;
}

void require_suitable(const Method& method, const AvailableData& available) {
  const auto unmet = unmet_requirement(method.needs, available);
  if (!unmet) return;

  Strings possible;
  for (const Method& other : methods()) {
    if (!unmet_requirement(other.needs, available)) possible.push_back(other.name);
  }
  fail<UsageError>("{} needs {}{}; these methods would work: {}", method.name, unmet->what,
                   flags_that_supply(unmet->supplied_by), join(possible));
}

void check_memory(Index samples, Index width) {
  // The features once, and for each thread a training set with its normalised copy and that copy's folds.
  constexpr double kSharedBytesPerValue = 4;
  constexpr double kThreadBytesPerValue = 14;
  constexpr double kGigabyte = 1e9;
  const double needed = static_cast<double>(samples) * static_cast<double>(width) *
                        (kSharedBytesPerValue + kThreadBytesPerValue * thread_budget());
  const double memory =
      static_cast<double>(::sysconf(_SC_PHYS_PAGES)) * static_cast<double>(::sysconf(_SC_PAGE_SIZE));
  if (needed <= memory) return;
  fail(
      "learning would take about {:.0f} GB, and this machine has {:.0f}; lower --threads, or use a narrower recipe",
      needed / kGigabyte, memory / kGigabyte);
}

}  // namespace lupi
