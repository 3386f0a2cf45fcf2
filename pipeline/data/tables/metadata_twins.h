#pragma once

// What a privileged table's categories and blank cells mean for its items.

#include "pipeline/data/source.h"

namespace lupi {

/// Says which columns were categories, and which had blank cells, in place of any earlier such notes.
void note_metadata(Source& source);

/// A row that is all blank is no twin, and describes no class.
bool has_only_blank_rows(const Item& item, const FeatureTable& table);

/// Once a table is paired: drops the categories that only spell out the main items' classes, and the twins whose
/// rows are blank.
void settle_metadata_twins(const Source& main, Source& twins, std::vector<Indices>& twins_of);

}  // namespace lupi
