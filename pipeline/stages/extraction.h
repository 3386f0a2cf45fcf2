#pragma once

#include <unordered_map>

#include "learn/dataset.h"
#include "pipeline/cache/cache.h"
#include "pipeline/sources/source.h"
#include "pipeline/stages/share.h"

namespace lupi {

/// For each part of a recipe, its vocabulary; null where it needs none.
using Vocabularies = std::vector<std::shared_ptr<const Vocabulary>>;

struct ExtractionOptions {
  std::string device = "cpu";
  bool keep = true;  ///< Whether the features are wanted, or only the cache is to be filled.
  Share share{};
  bool allow_alike = false;  ///< Whether many files may be blank, or have the same features.
};

/// A source's features, by item. An item that is not wanted, or could not be read, has no rows.
struct Extracted {
  ItemFeatures items;
  std::size_t extracted = 0;
  std::size_t cached = 0;
};

/// The inputs of some sources on their way to features.
class Extraction {
 public:
  /// Hashes the sources' files. Inputs that cannot be read go to their source's skipped list.
  Extraction(std::span<Source> sources, Cache& cache, ExtractionOptions options);

  /// For each source. Sources with one recipe share the first one's vocabulary.
  std::vector<Vocabularies> find_vocabularies();

  /// Extracts what the cache lacks. Inputs that fail go to their source's skipped list. Throws if many files of a
  /// source give blank pictures or the same features.
  std::vector<Extracted> run(const std::vector<Vocabularies>& vocabularies);

  /// Calls `found(i, value)`, from any thread, with what `compute` makes of inputs[i], unless that cannot be read.
  /// The values are cached by content, in the store of this identity.
  void examine(const std::string& identity, const std::vector<const Input*>& inputs,
               const std::function<std::string(const Input&)>& compute,
               const std::function<void(std::size_t, std::string_view)>& found) const;

 private:
  struct Channel;
  void hash_inputs();
  void delegate_missing(std::map<std::string, Channel>& channels) const;
  void extract_missing(const std::vector<Channel*>& channels);
  bool has_changed(const Input& input) const;
  void record(Channel& channel, const Input& input, Outcome outcome);
  Extracted assemble(Source& source, const std::vector<Channel*>& channels) const;
  ExtractorContext context_for(const Source& source, std::shared_ptr<const Vocabulary> vocabulary) const;

  std::span<Source> sources_;
  Cache& cache_;
  ExtractionOptions options_;
  std::vector<const fs::path*> files_;
  std::vector<FileDigest> digests_;
  std::vector<std::pair<const Input*, std::size_t>> first_file_;  ///< Sorted; each input's place among the files.
};

/// The layout that a source's features will have, known before any are extracted.
Layout planned_layout(const Source& source);

/// What stands for an input in messages: its file, or its folder of frames.
std::string input_name(const Input& input, const std::string& id);

/// Throws if more than 5% of a source was skipped, or anything at all when `strict`.
void check_skipped(const Source& source, bool strict);

}  // namespace lupi
