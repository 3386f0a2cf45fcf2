#include "pipeline/cli/endings.h"

#include "pipeline/data/teacher_sources.h"
#include "pipeline/phrases.h"
#include "pipeline/report/catalog_text.h"
#include "pipeline/report/contact_sheet.h"
#include "pipeline/report/result_tables.h"

namespace lupi {
namespace {

/// Where nothing was tested, how the saved model divides the items is all that shows whether it makes sense.
std::vector<Strings> count_table(const RunResult& result) {
  if (!result.model || !result.catalog.class_texts || !result.assessment->evaluation.trials.all.empty()) return {};
  std::vector<Strings> rows{{"class", "items predicted"}};
  const Indices counts = predicted_counts(result.predictions);
  for (std::size_t c = 0; c < counts.size(); ++c)
    rows.push_back({result.catalog.classes[c], std::to_string(counts[c])});
  return rows;
}

bool would_gain_from_a_teacher(const RunResult& result) {
  constexpr std::size_t kFewLabelsPerClass = 20;
  const Catalog& catalog = result.catalog;
  const InputKind kind = input_kind(catalog.main().media);
  const bool has_pictures = kind == InputKind::image || kind == InputKind::video || kind == InputKind::mesh;
  if (!has_pictures || catalog.teacher || catalog.class_texts) return false;

  const std::vector<Trial>& trials = result.assessment->evaluation.trials.all;
  const Split split = trials.empty() ? final_split(result.data->main, {}) : trials.back().split;
  const bool multiclass = trials.empty() || !trials.back().task.binary();
  return multiclass && split.train.size() <= kFewLabelsPerClass * catalog.classes.size() &&
         !split.unlabelled.empty();
}

}  // namespace

void show_scan(const Catalog& catalog, const fs::path& output, Observer& observer) {
  Strings lines = describe(catalog);
  std::ranges::copy(all_ties(catalog, {}).notes, std::back_inserter(lines));
  if (!catalog.main().obstacle.empty()) lines.push_back("cannot be learned from: " + catalog.main().obstacle);
  for (const Source& source : catalog.sources) {
    for (const auto& [path, reason] : source.skipped)
      lines.push_back(fmt::format("cannot be used: {}: {}", path, reason));
  }
  fmt::print("{}\n\n{}", join(lines, "\n"), class_table(catalog));

  if (output.empty()) return;
  const fs::path file = output / "contact-sheet.html";
  write_contact_sheet(catalog, file);
  observer.say("wrote {}", file.string());
}

void show_skipped(const std::vector<Skipped>& unusable, const std::vector<Skipped>& strays, Observer& observer) {
  for (const std::vector<Skipped>* const files : {&unusable, &strays}) {
    for (const auto& [path, reason] : *files) observer.say("skipped {}: {}", path, reason);
  }
}

void show_results(const RunResult& result, Observer& observer) {
  if (!result.assessment) return;
  const Findings& findings = result.assessment->findings;
  for (const VariantSummary& variant : findings.variants) {
    if (variant.unconverged > 0)
      observer.say("note: {} did not converge in {}", variant.name, counted(variant.unconverged, "split"));
  }
  observer.say("wrote {}", result.output.string());

  if (!findings.variants.empty()) fmt::print("\n{}", aligned(variant_table(findings)));
  if (const auto& test = findings.friedman)
    fmt::print("\nFriedman p = {:.2g}; Nemenyi's critical difference is {:.2f} ranks.\n", test->p,
               test->critical_difference);
  for (const std::vector<Strings>& table : {source_table(result), deployment_table(result), count_table(result)}) {
    if (!table.empty()) fmt::print("\n{}", aligned(table));
  }
  fmt::print("\n{}\n", result.assessment->verdict.explanation);

  std::fflush(stdout);
  for (const std::string& warning : result.assessment->warnings) observer.say("warning: {}", warning);
  if (would_gain_from_a_teacher(result)) {
    observer.say("With few labels and some unlabelled items, a teacher often gains the most: try --teacher {}",
                 kSuggestedTeacher);
  }
}

}  // namespace lupi
