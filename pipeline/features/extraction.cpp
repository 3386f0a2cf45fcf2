#include "pipeline/features/extraction.h"

#include <numeric>

#include "models/network.h"
#include "pipeline/features/cached_extractor.h"
#include "pipeline/features/last_guard.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

using EntryState = CachedExtractor::State;

/// Those of one recipe, or those that share a pass.
using ExtractorList = std::vector<CachedExtractor*>;

/// By identity, so that sources with one recipe share an extractor.
using ExtractorsByIdentity = std::map<std::string, CachedExtractor>;

/// Shows the downloads of one extractor, in megabytes.
class DownloadProgress {
 public:
  explicit DownloadProgress(Observer& observer) : observer_(&observer) {}

  void operator()(std::uint64_t done, std::uint64_t total) {
    constexpr std::uint64_t kMegabyte = 1U << 20U;
    if (total < kMegabyte) return;
    if (!progress_) {
      observer_->say("extract: downloading {} MB of weights", total / kMegabyte);
      progress_ = observer_->begin("download, MB", total / kMegabyte);
    }
    if (done / kMegabyte <= shown_) return;
    progress_->advance(done / kMegabyte - shown_);
    shown_ = done / kMegabyte;
  }

 private:
  Observer* observer_;
  std::shared_ptr<Progress> progress_;
  std::uint64_t shown_ = 0;
};

ExtractorContext extractor_context(const Source& source, Device device, Cache& cache, Observer& observer) {
  ExtractorContext context{
      .kind = input_kind(source.media), .device = name_of(device), .hub = HubOptions::from_environment()};
  context.hub.on_progress = DownloadProgress(observer);
  context.file_digest = [&cache, &observer](const fs::path& file) {
    const FileDigest digest = digest_files({&file}, cache, observer)[0];
    if (!digest.problem.empty()) fail("the weights are missing: {}", digest.problem);
    return digest.content;
  };
  return context;
}

bool is_readable(const Item& item, const Input& input) { return item.wanted && input.content != Digest(); }

void want_inputs(const Source& source, CachedExtractor& extractor) {
  for (const Item& item : source.items) {
    for (const Input& input : item.inputs) {
      if (is_readable(item, input)) extractor.want(input);
    }
  }
}

void delegate_missing(ExtractorsByIdentity& extractors, const Workers& workers) {
  std::vector<std::uint64_t> missing;
  for (const auto& [identity, extractor] : extractors) {
    const std::size_t before = missing.size();
    for (const CachedExtractor::Entry& entry : extractor.entries()) {
      if (entry.state == EntryState::missing) missing.push_back(entry.content.low);
    }
    if (missing.size() > before) extractor.extractor().prepare();
  }
  if (missing.empty()) return;

  workers.delegate(missing);
  for (auto& [identity, extractor] : extractors) extractor.read_cache(EntryState::extracted);
}

void fill(ExtractorsByIdentity& extractors, const Workers& workers, Cache& cache, Observer& observer) {
  std::map<std::string, ExtractorList> passes;
  for (auto& [identity, extractor] : extractors) {
    extractor.read_cache(EntryState::cached);
    passes[extractor.extractor().pass()].push_back(&extractor);
  }
  if (workers.delegate) delegate_missing(extractors, workers);
  for (const auto& [pass, sharing] : passes) extract_missing(sharing, workers.slice, cache, observer);
}

/// Of an input's features from all these extractors; none if it lacks some.
std::optional<Digest> features_digest(const ExtractorList& extractors, const Input& input) {
  Hasher hasher;
  for (const CachedExtractor* const extractor : extractors) {
    const Digest& digest = extractor->find(input)->rows_digest;
    if (digest == Digest()) return std::nullopt;
    hasher.add(digest);
  }
  return hasher.digest();
}

ItemFeatures table_features(const Source& source) {
  ItemFeatures features;
  for (const Item& item : source.items) features.rows_of.push_back(item.wanted ? item.table_rows : Indices());
  if (!source.recipe[0].pools(InputKind::table)) {
    features.view.x = source.table.features;
    return features;
  }

  features.view.x = mean_rows(source.table.features, features.rows_of);
  for (int i = 0; i < std::ssize(source.items); ++i) features.rows_of[i].assign(source.items[i].wanted ? 1 : 0, i);
  return features;
}

/// The rows of each part for one item, and none if it has no features. Counts the item, and lists its failures.
std::vector<Features> collect_item(const Item& item, const ExtractorList& extractors, SourceFeatures& result) {
  std::vector<Features> parts(extractors.size());
  EntryState costliest = EntryState::missing;
  for (const Input& input : item.inputs) {
    if (!is_readable(item, input)) continue;
    const auto state_in = [&](const CachedExtractor* extractor) { return extractor->find(input)->state; };
    const CachedExtractor::Entry& worst = *std::ranges::max(extractors, {}, state_in)->find(input);
    if (worst.state == EntryState::failed)
      result.skipped.push_back({.path = input_name(input, item.id), .reason = worst.problem});
    if (worst.state == EntryState::failed || worst.state == EntryState::missing) continue;

    costliest = std::max(costliest, worst.state);
    for (std::size_t p = 0; p < parts.size(); ++p) append_rows(parts[p], extractors[p]->find(input)->rows);
  }

  if (costliest == EntryState::cached) ++result.cached;
  if (costliest == EntryState::extracted) ++result.extracted;
  return parts;
}

void collect_source(const Source& source, const ExtractorList& extractors, SourceFeatures& result) {
  std::vector<Features> samples_of(source.items.size());
  result.items.rows_of.resize(source.items.size());
  int row_count = 0;
  for (std::size_t i = 0; i < source.items.size(); ++i) {
    const std::vector<Features> parts = collect_item(source.items[i], extractors, result);
    if (parts[0].size() == 0) continue;
    samples_of[i] = join_parts(parts, source.recipe, input_kind(source.media));

    Indices& rows = result.items.rows_of[i];
    rows.resize(samples_of[i].rows());
    std::iota(rows.begin(), rows.end(), row_count);
    row_count += static_cast<int>(rows.size());
  }

  // Each item's samples are let go once they are copied, so that the features are not held twice.
  result.items.view.x.resize(row_count, width_of(result.space.layout));
  for (std::size_t i = samples_of.size(); i-- > 0;) {
    const Features samples = std::move(samples_of[i]);
    if (samples.size() > 0) result.items.view.x.middleRows(result.items.rows_of[i][0], samples.rows()) = samples;
  }
}

}  // namespace

FeatureSet extract(std::span<const Source> sources, const std::vector<Vocabularies>& vocabularies,
                   const ExtractionOptions& options, Cache& cache, Observer& observer) {
  require_device(name_of(options.device));
  ExtractorsByIdentity extractors;
  std::vector<ExtractorList> extractors_of(sources.size());
  for (std::size_t s = 0; s < sources.size(); ++s) {
    const Source& source = sources[s];
    if (input_kind(source.media) == InputKind::table) continue;
    if (!options.allow_alike) refuse_blank_pictures(source, cache, observer);

    for (std::size_t p = 0; p < source.recipe.size(); ++p) {
      ExtractorContext context = extractor_context(source, options.device, cache, observer);
      context.vocabulary = vocabularies[s][p];
      std::unique_ptr<Extractor> made = make_extractor(source.recipe[p], context);
      const std::string identity = made->identity();
      CachedExtractor& extractor =
          extractors.try_emplace(identity, std::move(made), cache, options.keep_features).first->second;
      want_inputs(source, extractor);
      extractors_of[s].push_back(&extractor);
    }
  }
  fill(extractors, options.workers, cache, observer);
  cache.flush();

  FeatureSet features(sources.size());
  for (std::size_t s = 0; s < sources.size(); ++s) {
    SourceFeatures& result = features[s];
    result.space = feature_space(sources[s], vocabularies[s]);
    result.vocabularies = vocabularies[s];
    result.skipped = sources[s].skipped;
    if (result.space.is_table) {
      result.items = table_features(sources[s]);
    } else {
      const auto features_of = [&](const Input& input) { return features_digest(extractors_of[s], input); };
      if (!options.allow_alike) refuse_equal_features(sources[s], features_of, cache, observer);
      collect_source(sources[s], extractors_of[s], result);
      result.seconds_per_input = seconds_per_input(extractors_of[s], cache);
    }
    result.items.view.layout = result.space.layout;
  }
  return features;
}

void append_rows(Features& all, const Features& rows) {
  if (rows.size() == 0) return;
  all.conservativeResize(all.rows() + rows.rows(), rows.cols());
  all.bottomRows(rows.rows()) = rows;
}

Features join_parts(const std::vector<Features>& parts, const Recipe& recipe, InputKind kind) {
  // Parts with different numbers of rows can be joined only by their means.
  const bool pooled =
      std::ranges::any_of(recipe, [&](const RecipePart& part) { return part.pools(kind); }) ||
      std::ranges::any_of(parts, [&](const Features& part) { return part.rows() != parts[0].rows(); });
  Index width = 0;
  for (const Features& part : parts) width += part.cols();

  Features joined(pooled ? 1 : parts[0].rows(), width);
  Index column = 0;
  for (const Features& part : parts) {
    joined.middleCols(column, part.cols()) = pooled ? Features(part.colwise().mean()) : part;
    column += part.cols();
  }
  return joined;
}

void check_skipped(const Source& source, const std::vector<Skipped>& skipped, bool strict) {
  constexpr std::size_t kMostSkippedIsOneIn = 20;
  if (skipped.empty()) return;
  if (!fs::exists(source.spec.path))
    fail("{} has vanished; what was extracted is in the cache", source.spec.path.string());

  std::size_t inputs = 0;
  for (const Item& item : source.items) inputs += item.wanted ? item.inputs.size() : 0;
  if (!strict && kMostSkippedIsOneIn * skipped.size() <= inputs) return;
  fail("{} of {} cannot be used, {}; the first is {}: {}", counted(skipped.size(), "file"),
       source.spec.path.string(), strict ? "and --strict allows none" : "which is over 5%", skipped[0].path,
       skipped[0].reason);
}

}  // namespace lupi
