#pragma once

#include "extract/recipe.h"
#include "extract/tables/feature_table.h"
#include "pipeline/config/source_spec.h"

namespace lupi {

/// The parts of a given split.
enum class Part { none, train, validation, test };

struct Item {
  std::string id;
  std::string label{};          ///< Empty if it has none.
  std::string group{};          ///< A subject or source video, which items of other sources may share.
  std::string folder{};         ///< A folder that ties it to other items of this source.
  std::vector<Input> inputs{};  ///< One, or one for each view.
  Indices table_rows{};         ///< In place of inputs, for ready-made features.
  bool test = false;            ///< In a given test set.
  bool external = false;        ///< Came from --test.
  bool wanted = true;           ///< Part of this experiment. The others still shape the vocabulary.
  Part part = Part::none;
};

struct Skipped {
  std::string path;
  std::string reason;
};

/// What a path holds, before anything is decoded.
struct Source {
  SourceSpec spec;
  Media media = Media::images;
  std::vector<Item> items{};  ///< In id order.
  FeatureTable table{};
  std::vector<Skipped> skipped{};
  Recipe recipe{};
  Strings notes{};
  /// Labels are the names of folders, so that any two spellings are two classes. Typed labels may differ in case.
  bool exact_labels = false;
  /// Files of another kind, or in a format that lupi does not read. They are listed, but are no fault of the
  /// source.
  std::vector<Skipped> strays{};
  /// Why nothing can be learned from its labels, and what to do; empty if nothing stands in the way.
  std::string obstacle{};
};

struct ScanOptions {
  std::string label{};  ///< The regex that takes a class from a file name.
  std::string group{};  ///< The regex that takes a group from an id.
  /// For `predict`: what the model was trained on, and its classes.
  std::optional<Media> trained_on{};
  Strings known_classes{};
  bool boxes_if_present = false;  ///< Whether box files beside images make this a source of boxes.
  bool classes_named = false;     ///< Whether --classes says which labels count.
  const Source* main = nullptr;   ///< For a privileged source: the main one, which has been scanned.
};

/// What stands for an input in messages: its file, or its folder of frames.
std::string input_name(const Input& input, const std::string& id);

/// By id. A table's ids go by their value if all are numbers, so that saving its row numbers changes no split.
void sort_items(std::vector<Item>& items);

/// Reads a tree of class folders, a manifest, a table or one file. Finding nothing is an error.
Source scan_source(const SourceSpec& spec, const ScanOptions& options);

/// The recipe that the spec names; else `inherited`, if it can read this source; else the medium's default.
Recipe choose_recipe(const Source& source, const Recipe& inherited);

}  // namespace lupi
