#include "pipeline/evaluate/verdict.h"

#include "pipeline/phrases.h"

namespace lupi {
namespace {

constexpr double kFewestTestGroups = 5;
constexpr double kRoundingSlack = 1e-9;

// For guessing why there is no evidence.
constexpr double kAccuracyWithNoRoom = 0.97;
constexpr double kPromisingGain = 0.02;
constexpr double kWeakTeacherDeficit = 0.1;

std::string likely_reason(const Dataset& data, const Split& split, const VariantSummary& recommended,
                          double main_only_accuracy, const PrivilegedViewCheck& privileged_view) {
  const auto spare_pairs = std::ranges::count_if(
      split.unlabelled, [&](int item) { return data.twins() && !data.twins()->rows_of[item].empty(); });
  const bool same_space = available_in(data).unpaired_in_same_space;

  if (main_only_accuracy >= kAccuracyWithNoRoom)
    return fmt::format("there is no room left to gain, with {}% from the main view alone",
                       percent_text(main_only_accuracy));
  if (recommended.over_main_only->mean > kPromisingGain && recommended.over_placebo->mean > kPromisingGain)
    return "there are too few labels or repeats to tell a gain of this size from chance";
  if (privileged_view.held_out_accuracy < main_only_accuracy - kWeakTeacherDeficit && !same_space &&
      !data.teacher) {
    return fmt::format(
        "the teacher is weak, with about {:.0f}% from the privileged view against {:.0f}% from the main one",
        100 * privileged_view.held_out_accuracy, 100 * main_only_accuracy);
  }
  if (data.twins() && spare_pairs < std::ssize(split.train))
    return "there are few or no unlabelled pairs, which is where twins pay";
  if (!data.twins() && !data.class_texts && !same_space)
    return "the privileged data has neither pairs nor the main view's features, so it can pass on little";
  return "the privileged data adds little to what these labels already teach";
}

std::string gains_text(const Gain& over_main_only, const Gain& over_placebo) {
  std::string text = points_text(over_main_only.mean) + " points over learning without it";
  if (over_main_only.interval) text += fmt::format(" (95% interval {})", interval_text(over_main_only));
  text += fmt::format(" and {} over a placebo", points_text(over_placebo.mean));
  if (over_placebo.interval) text += fmt::format(" ({})", interval_text(over_placebo));
  return text;
}

/// What there is to say if training had no labels; empty if it had some.
std::string without_labels(const Dataset& data, const Evaluation& evaluation, const Findings& findings) {
  if (evaluation.trials.all.empty()) {
    if (data.item_labels.named_only.size() < data.item_labels.classes.size()) return "";
    return "Nothing was checked: there are no labels, so lupi cannot tell how good the model is. Look through "
           "predictions.csv, or label some items and give them as --test.";
  }
  if (!evaluation.trials.all.back().split.train.empty()) return "";
  return fmt::format(
      "With no labels in training, {} scores {}%. The labels were used only for testing, so there is "
      "nothing to compare it with, and no verdict.",
      findings.variants[0].name, percent_text(findings.variants[0].accuracy.mean));
}

/// Why no verdict can be given at all; empty if one can.
std::string why_untested(const Dataset& data, const Evaluation& evaluation, const Findings& findings) {
  if (evaluation.trials.repeats == 0) return "nothing was evaluated, so lupi cannot tell how good the model is";
  if (evaluation.trials.all.empty())
    return "there are too few labels to test on, so lupi cannot tell how good the model is, or whether privileged "
           "data helps";
  if (!available_in(data).any_privileged()) return "no privileged data was given";

  const auto recommended = find_variant(evaluation.variants, MethodRole::recommended);
  if (recommended && findings.variants[*recommended].over_placebo) return "";
  return fmt::format("a verdict needs the method {} and its controls, which were not run",
                     method_with(MethodRole::recommended).name);
}

}  // namespace

std::string_view Verdict::name() const {
  constexpr std::array<std::string_view, 4> kNames{"no-evidence", "helps", "hurts", "none"};
  return kNames[static_cast<std::size_t>(answer)];
}

Verdict judge(const Dataset& data, const Evaluation& evaluation, const Findings& findings,
              const PrivilegedViewCheck& privileged_view) {
  if (const std::string unlabelled = without_labels(data, evaluation, findings); !unlabelled.empty())
    return {.answer = Verdict::Answer::none, .explanation = unlabelled};
  const std::string untested = why_untested(data, evaluation, findings);
  if (!untested.empty()) return {.explanation = fmt::format("No evidence: {}.", untested)};

  const Method* const method = &method_with(MethodRole::recommended);
  const VariantSummary& recommended = findings.variants[*find_variant(evaluation.variants, method)];
  const VariantSummary& main_only =
      findings.variants[*find_variant(evaluation.variants, method, Variant::Kind::main_only)];
  const Gain& gain = *recommended.over_main_only;
  const std::string gains = gains_text(gain, *recommended.over_placebo);

  if (findings.test_groups + kRoundingSlack < kFewestTestGroups) {
    return {.explanation =
                fmt::format("No evidence that the privileged data helps: it gives {}, but a split tests on "
                            "only {:.0f} groups, and it takes five to tell.",
                            gains, std::floor(findings.test_groups + kRoundingSlack))};
  }
  if (gain.above_zero() && recommended.over_placebo->above_zero()) {
    return {.answer = Verdict::Answer::helps,
            .explanation = fmt::format("The privileged data helps: it gives {}.", gains)};
  }
  if (gain.below_zero()) {
    return {
        .answer = Verdict::Answer::hurts,
        .explanation = fmt::format("The privileged data hurts: it gives {}, probably because it does not match the "
                                   "main items or their classes.",
                                   gains)};
  }

  const std::string reason = gain.interval ? likely_reason(data, evaluation.trials.all.back().split, recommended,
                                                           main_only.accuracy.mean, privileged_view)
                                           : "one split is too few to tell";
  return {.explanation =
              fmt::format("No evidence that the privileged data helps: it gives {}; probably {}.", gains, reason)};
}

}  // namespace lupi
