#pragma once

// Captions as a tree of .txt files, one for each item.

#include "pipeline/data/tree_files.h"

namespace lupi {

/// Whether the tree's items are its .txt files. If they could as well be its pictures, boxes or skeletons, the
/// error names the flag.
bool holds_captions(TreeFiles& files, const SourceSpec& spec, const ScanOptions& options);

/// Adds an item for each .txt file that holds words.
void add_caption_files(Source& source, const TreeFiles& files);

}  // namespace lupi
