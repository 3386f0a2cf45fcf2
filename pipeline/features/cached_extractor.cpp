#include "pipeline/features/cached_extractor.h"

#include <cstring>
#include <set>

#include "core/parallel.h"
#include "pipeline/data/hashing.h"
#include "pipeline/stopwatch.h"

namespace lupi {
namespace {

constexpr const char* kTimingStore = "timings v1";

/// In the order of the files, and of the parts of a recording.
std::vector<const Input*> missing_inputs(const std::vector<CachedExtractor*>& extractors, const WorkSlice& slice) {
  std::map<Digest, const Input*> missing;
  for (const CachedExtractor* const extractor : extractors) {
    for (const CachedExtractor::Entry& entry : extractor->entries()) {
      if (entry.state == CachedExtractor::State::missing && slice.includes(entry.content.low))
        missing.try_emplace(entry.content, entry.input);
    }
  }

  std::vector<const Input*> inputs;
  inputs.reserve(missing.size());
  for (const auto& [content, input] : missing) inputs.push_back(input);
  std::ranges::sort(inputs, {}, [](const Input* input) {
    return std::pair(input->files.empty() ? "" : std::string_view(input->files[0].native()), input->interval.start);
  });
  return inputs;
}

void extract_batch(std::span<const Input* const> inputs, const std::vector<CachedExtractor*>& extractors) {
  std::vector<Job> jobs;
  std::vector<CachedExtractor*> owners;
  for (const Input* const input : inputs) {
    for (CachedExtractor* const extractor : extractors) {
      const CachedExtractor::Entry* const entry = extractor->find(*input);
      if (entry == nullptr || entry->state != CachedExtractor::State::missing) continue;
      jobs.push_back({.extractor = &extractor->extractor(), .input = input});
      owners.push_back(extractor);
    }
  }

  std::vector<Outcome> outcomes = extractors[0]->extractor().extract(jobs);
  for (std::size_t j = 0; j < jobs.size(); ++j) owners[j]->record(*jobs[j].input, std::move(outcomes[j]));
}

}  // namespace

CachedExtractor::CachedExtractor(std::unique_ptr<Extractor> extractor, Cache& cache, bool keep_features)
    : extractor_(std::move(extractor)),
      store_(cache.store(extractor_->identity())),
      keep_features_(keep_features) {}

void CachedExtractor::read_cache(State found) {
  // Of inputs with the same content, the first in its source stands for all.
  std::ranges::sort(entries_, {}, [](const Entry& entry) { return std::pair(entry.content, entry.input); });
  entries_.erase(std::ranges::unique(entries_, {}, &Entry::content).begin(), entries_.end());
  std::vector<Digest> keys(entries_.size());
  std::ranges::transform(entries_, keys.begin(), &Entry::content);

  const Index width = extractor_->block().width;
  const std::size_t row_bytes = width * sizeof(float);
  store_.read(keys, [&](std::size_t i, std::string_view value) {
    Entry& entry = entries_[i];
    if (entry.state != State::missing || value.empty() || value.size() % row_bytes != 0) return;
    entry.state = found;
    entry.rows_digest = digest_of(value);
    if (!keep_features_) return;
    entry.rows.resize(static_cast<Index>(value.size() / row_bytes), width);
    std::memcpy(entry.rows.data(), value.data(), value.size());
  });
}

std::size_t CachedExtractor::position_of(const Input& input) const {
  return std::ranges::lower_bound(entries_, input.content, {}, &Entry::content) - entries_.begin();
}

const CachedExtractor::Entry* CachedExtractor::find(const Input& input) const {
  const std::size_t i = position_of(input);
  return i < entries_.size() && entries_[i].content == input.content ? &entries_[i] : nullptr;
}

void CachedExtractor::record(const Input& input, Outcome outcome) {
  if (outcome.problem.empty() && has_changed(input)) outcome.problem = "changed while it was read";
  if (outcome.problem.empty() && !outcome.rows.allFinite()) outcome.problem = "its features are not finite";
  Entry& entry = entries_[position_of(input)];
  entry.state = outcome.problem.empty() ? State::extracted : State::failed;
  entry.problem = outcome.problem;
  if (entry.state == State::failed) return;

  const std::string_view bytes = bytes_of(outcome.rows.data(), outcome.rows.size());
  entry.rows_digest = digest_of(bytes);
  store_.put(input.content, std::string(bytes));
  if (keep_features_) entry.rows = std::move(outcome.rows);
}

void extract_missing(const std::vector<CachedExtractor*>& extractors, const WorkSlice& slice, Cache& cache,
                     Observer& observer) {
  const std::vector<const Input*> inputs = missing_inputs(extractors, slice);
  if (inputs.empty()) return;
  const Extractor& leader = extractors[0]->extractor();
  const std::size_t batch_size = std::clamp<std::size_t>(inputs.size() / thread_budget(), 1, leader.batch_size());

  const auto progress = observer.begin("extract " + split(leader.identity(), ' ')[0], inputs.size());
  std::vector<double> seconds_each((inputs.size() + batch_size - 1) / batch_size);
  in_turn(seconds_each.size(), [&](std::size_t b) {
    const std::size_t first = b * batch_size;
    const auto batch = std::span(inputs).subspan(first, std::min(batch_size, inputs.size() - first));
    const Stopwatch watch;
    extract_batch(batch, extractors);
    seconds_each[b] = watch.seconds() / static_cast<double>(batch.size());
    progress->advance(batch.size());
  });

  // Each thread's first batch waits for the network to load. Of the rest, the median is taken.
  const auto warm = std::span(seconds_each).subspan(std::min<std::size_t>(thread_budget(), seconds_each.size()));
  if (warm.empty()) return;
  std::ranges::sort(warm);
  cache.store(kTimingStore).put(digest_of(leader.pass()), fmt::to_string(warm[warm.size() / 2]));
}

double seconds_per_input(const std::vector<CachedExtractor*>& extractors, Cache& cache) {
  std::set<std::string> passes;
  for (const CachedExtractor* const extractor : extractors) passes.insert(extractor->extractor().pass());

  double total = 0;
  for (const std::string& pass : passes) {
    const std::optional<std::string> stored = cache.store(kTimingStore).get(digest_of(pass));
    if (!stored) return 0;
    total += to_number(*stored).value_or(0);
  }
  return total;
}

}  // namespace lupi
