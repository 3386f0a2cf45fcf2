#pragma once

#include <string>
#include <vector>

#include "core/digest.h"
#include "extract/extractor.h"

namespace lupi {

class LocalDescriptor;
struct RecipePart;

/// An entry in the registry of extractors.
struct ExtractorType {
  std::string name;
  std::string help;
  int version = 1;  ///< Raise it whenever the output changes, so that cached features are not reused.
  std::vector<InputKind> reads;
  OptionList options;
  /// Exactly one is set, except for ready-made features. A descriptor is encoded against a vocabulary.
  std::unique_ptr<Extractor> (*make)(const RecipePart&, const ExtractorContext&) = nullptr;
  std::unique_ptr<LocalDescriptor> (*make_descriptor)(const RecipePart&) = nullptr;
  bool predicts_attributes = false;

  /// If set, it is called on each part that is parsed, to replace options whose meaning may change with time.
  void (*pin)(RecipePart&) = nullptr;
  /// Set where `reads` lists text, but the options decide whether a part can read it.
  bool (*part_reads_text)(const RecipePart&) = nullptr;
};

const std::vector<ExtractorType>& extractor_types();

/// `name[:key=value,...]`
struct RecipePart {
  const ExtractorType* type = nullptr;
  Options options;

  bool reads(InputKind kind) const { return contains(type->reads, kind); }
  bool needs_vocabulary() const { return type->make_descriptor != nullptr; }

  /// Whether its table describes classes by attributes, which are to be predicted for each item from the main view.
  bool predicts_attributes() const { return type->predicts_attributes; }

  /// Whether the mean of an input's views, frames or rows is its one sample.
  bool pools(InputKind kind) const;

  /// Whether it is a network that reads texts too, into the same space as its pictures.
  bool has_text_side() const;

  /// Whether it is a network, whose weights may come from a file.
  bool takes_weights() const;

  /// The files that the recipe names. Each is empty if it names none.
  fs::path weights_file() const;
  fs::path vocabulary_file() const;

  /// Throws a UsageError unless it takes weights.
  void set_weights_file(const fs::path& file);

  /// The size of the vocabulary, if the recipe states one.
  std::optional<int> stated_words() const;

  /// The name, the version and every option that bears on this kind of input, except for files' paths.
  std::string identity(InputKind kind) const;

  /// The name, and the options that decide what the columns mean, except for files' paths. How frames or views are
  /// drawn, and whether they are pooled, plays no part.
  std::string meaning(InputKind kind) const;

  /// With every option spelled out, or only those that differ from their defaults.
  std::string to_string(bool complete = false) const;
};

/// Parts joined by `+`, whose features are concatenated.
using Recipe = std::vector<RecipePart>;

/// Relative paths in options are taken from `base`. For a `hub` part that is new to the cache, this asks the hub.
Recipe parse_recipe(std::string_view text, const fs::path& base = fs::current_path());
std::string to_string(const Recipe& recipe, bool complete = false);

std::unique_ptr<Extractor> make_extractor(const RecipePart& part, const ExtractorContext& context);

}  // namespace lupi
