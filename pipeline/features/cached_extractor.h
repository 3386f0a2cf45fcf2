#pragma once

#include "extract/extractor.h"
#include "pipeline/cache/cache.h"
#include "pipeline/workers.h"

namespace lupi {

/// One extractor, with its store and the distinct inputs that any source wants from it.
class CachedExtractor {
 public:
  /// In order of cost.
  enum class State : std::uint8_t { missing, cached, extracted, failed };

  struct Entry {
    Digest content;
    const Input* input = nullptr;
    State state = State::missing;
    Features rows{};       ///< Empty unless the features are kept.
    Digest rows_digest{};  ///< Known even where they are not.
    std::string problem{};
  };

  CachedExtractor(std::unique_ptr<Extractor> extractor, Cache& cache, bool keep_features);

  const Extractor& extractor() const { return *extractor_; }
  const std::vector<Entry>& entries() const { return entries_; }

  void want(const Input& input) { entries_.push_back({.content = input.content, .input = &input}); }

  /// Once every input is wanted: takes what the cache has, and gives it the state `found`.
  void read_cache(State found);

  /// Null if the input was not wanted.
  const Entry* find(const Input& input) const;

  /// Keeps and caches what was extracted. Threads may record different inputs at once.
  void record(const Input& input, Outcome outcome);

 private:
  std::size_t position_of(const Input& input) const;

  std::unique_ptr<Extractor> extractor_;
  Store& store_;
  bool keep_features_;
  std::vector<Entry> entries_;  ///< By content, once the cache has been read.
};

/// Extracts what this slice of the work lacks, reading each input once. The extractors must have the same pass.
void extract_missing(const std::vector<CachedExtractor*>& extractors, const WorkSlice& slice, Cache& cache,
                     Observer& observer);

/// What one thread took for an input when these extractors last ran; 0 if the cache does not know.
double seconds_per_input(const std::vector<CachedExtractor*>& extractors, Cache& cache);

}  // namespace lupi
