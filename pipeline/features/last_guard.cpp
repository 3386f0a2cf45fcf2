#include "pipeline/features/last_guard.h"

#include <set>

#include "extract/media/image.h"
#include "extract/media/pictures.h"
#include "pipeline/features/examine.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// "Many" is at least one in this many of a source's different files, and at least one of the counts below.
constexpr std::size_t kManyIsOneIn = 4;
constexpr std::size_t kManyBlank = 6;
/// One picture may honestly be saved in a dozen ways, but not under several labels.
constexpr std::size_t kManyEqual = 16;
constexpr std::size_t kManyEqualAcrossClasses = 8;
/// A smaller vocabulary may give different pictures the same histogram.
constexpr int kFewWords = 64;

/// How many inputs are decoded at first, and how many if one of those is blank.
constexpr std::size_t kFirstLooks = 8;
constexpr std::size_t kMostLooks = 200;
/// A blank picture is of one grey, to within this many levels. A plain colour may well be meant.
constexpr double kMostBlankRange = 3;
/// An input's "look" is a digest of its pixels when decoded at about this size, or kBlankLook.
constexpr int kLookSide = 128;
constexpr const char* kBlankLook = "blank";

struct DistinctInput {
  const Item* item = nullptr;
  const Input* input = nullptr;
};

/// In the order of their digests, which is as good as a random one.
std::vector<DistinctInput> distinct_inputs(const Source& source) {
  std::vector<DistinctInput> inputs;
  for (const Item& item : source.items) {
    for (const Input& input : item.inputs) {
      if (item.wanted && input.content != Digest()) inputs.push_back({.item = &item, .input = &input});
    }
  }

  const auto content = [](const DistinctInput& one) { return one.input->content; };
  std::ranges::stable_sort(inputs, {}, content);
  inputs.erase(std::ranges::unique(inputs, {}, content).begin(), inputs.end());
  return inputs;
}

[[noreturn]] void fail_as_misread(const Source& source, const std::vector<DistinctInput>& found,
                                  const std::string& among, std::string_view fault) {
  std::set<std::string> ids;
  for (const DistinctInput& one : found) ids.insert(one.item->id);
  const InputKind kind = input_kind(source.media);
  const bool has_range = kind == InputKind::image || kind == InputKind::video;
  fail(
      "{} of {} in {} {} ({}), so they are probably misread; `lupi scan -o DIR` on this source shows what lupi "
      "sees{}. If they really are so, give --allow-alike",
      found.size(), among, source.spec.path.string(), fault, some_of({ids.begin(), ids.end()}, 3),
      has_range ? ", and range=LOW/HIGH in the recipe sets the values that are black and white" : "");
}

/// kBlankLook, or a digest of the pixels.
std::string look_of(const Input& input, const PictureOptions& options) {
  bool blank = true;
  Hasher pixels;
  for_each_picture(input, options, kLookSide, [&](const Picture& picture) {
    const cv::Mat values = picture.pixels.clone().reshape(1);
    double low = 0;
    double high = 0;
    cv::minMaxLoc(values, &low, &high);
    blank = blank && high - low <= kMostBlankRange;
    pixels.add(bytes_of(values.data, values.total()));
  });
  return blank ? kBlankLook : pixels.digest().hex();
}

/// The look of each of the first `most` inputs, as the first part of the recipe reads them. Empty if it cannot.
Strings looks_of(const std::vector<DistinctInput>& inputs, std::size_t most, const Source& source, Cache& cache,
                 Observer& observer) {
  const RecipePart& part = source.recipe[0];
  PictureOptions options = picture_options(part);
  options.input = VideoInput::rgb;  // The flow of a clip in which nothing moves is rightly blank.
  std::vector<const Input*> asked(std::min(most, inputs.size()));
  for (std::size_t i = 0; i < asked.size(); ++i) asked[i] = inputs[i].input;

  Strings looks(asked.size());
  examine_inputs(
      fmt::format("looks v1 {} v{} {}", part.type->name, part.type->version, spell_options(options).to_string()),
      asked, [&](const Input& input) { return look_of(input, options); },
      [&](std::size_t i, std::string_view look) { looks[i] = look; }, cache, observer);
  return looks;
}

/// The inputs whose features are the commonest.
std::vector<DistinctInput> commonest_features(const std::vector<DistinctInput>& inputs,
                                              const FeaturesOf& features_of) {
  std::vector<std::pair<Digest, int>> sorted;
  for (int i = 0; i < std::ssize(inputs); ++i) {
    if (const std::optional<Digest> digest = features_of(*inputs[i].input)) sorted.emplace_back(*digest, i);
  }
  std::ranges::sort(sorted);

  Indices commonest;
  Indices current;
  for (std::size_t i = 0; i < sorted.size(); ++i) {
    current.push_back(sorted[i].second);
    if (i + 1 < sorted.size() && sorted[i + 1].first == sorted[i].first) continue;
    if (current.size() > commonest.size()) commonest = current;
    current.clear();
  }
  return take(inputs, commonest);
}

bool has_few_words(const RecipePart& part) { return part.stated_words().value_or(kFewWords) < kFewWords; }

}  // namespace

void refuse_blank_pictures(const Source& source, Cache& cache, Observer& observer) {
  const InputKind kind = input_kind(source.media);
  if (kind == InputKind::table || kind == InputKind::skeleton || kind == InputKind::text) return;
  const std::vector<DistinctInput> inputs = distinct_inputs(source);
  if (inputs.size() < kManyBlank || !contains(looks_of(inputs, kFirstLooks, source, cache, observer), kBlankLook))
    return;

  const Strings looks = looks_of(inputs, kMostLooks, source, cache, observer);
  const Indices blank = indices_where(std::ssize(looks), [&](int i) { return looks[i] == kBlankLook; });
  if (blank.size() < kManyBlank || kManyIsOneIn * blank.size() < looks.size()) return;
  fail_as_misread(source, take(inputs, blank),
                  fmt::format("{} {} files", looks.size(), looks.size() < inputs.size() ? "sampled" : "different"),
                  "give blank pictures");
}

void refuse_equal_features(const Source& source, const FeaturesOf& features_of, Cache& cache, Observer& observer) {
  // Captions that differ only in case, or past the last token that is read, rightly have the same features.
  if (source.media == Media::texts) return;

  const std::vector<DistinctInput> inputs = distinct_inputs(source);
  const std::vector<DistinctInput> equal = commonest_features(inputs, features_of);

  std::set<std::string> labels;
  for (const DistinctInput& one : equal) labels.insert(one.item->label);
  labels.erase("");
  if (equal.size() < (labels.size() > 1 ? kManyEqualAcrossClasses : kManyEqual)) return;
  if (kManyIsOneIn * equal.size() < inputs.size()) return;

  // A tiny vocabulary gives some different pictures the same words, and that is no fault of reading.
  if (equal.size() < inputs.size() && std::ranges::all_of(source.recipe, has_few_words)) {
    if (input_kind(source.media) == InputKind::skeleton) return;
    const Strings looks = looks_of(equal, kFirstLooks, source, cache, observer);
    const bool mostly_different = 2 * std::set(looks.begin(), looks.end()).size() > looks.size();
    if (mostly_different) return;
  }
  fail_as_misread(source, equal, fmt::format("{} different files", inputs.size()), "have the same features");
}

}  // namespace lupi
