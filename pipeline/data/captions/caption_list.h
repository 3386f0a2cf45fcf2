#pragma once

// Captions as a column of a CSV or JSON Lines file, which may hold metadata too.

#include "pipeline/data/source.h"

namespace lupi {

/// What a paired list offers, where the user has not said.
struct ListContent {
  /// `texts` or `table` for a list that describes the main items. None for any other file.
  std::optional<Media> media{};
  std::string note{};  ///< What the list holds besides, and how to use it.
};

/// If the list could offer captions or the files that it names, the error names the flag.
ListContent content_of_paired_list(const SourceSpec& spec, const Source& main);

/// Makes an item of the rows that have one id. `main` is null unless they are its twins.
void read_caption_list(Source& source, const Source* main);

}  // namespace lupi
