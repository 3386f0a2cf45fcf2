#pragma once

// How rows become items. Rows with ids such as cup1#00 and cup1#01 can be the samples of one item, cup1.

#include "extract/tables/table_options.h"
#include "pipeline/data/source.h"

namespace lupi {

/// The id of a row in a table without ids: its number from 1, padded so that ids sort as rows do.
std::string numbered_id(Index row, Index rows);

/// The id of one of an item's `count` samples.
std::string sample_id(const std::string& item, std::size_t sample, std::size_t count);

/// Whether an id ends in #N.
bool is_sample_id(std::string_view id);

/// Makes the items to learn from, in the order of their first rows. Samples of one item that differ in label, group
/// or split are an error. `rows` is the recipe's option of that name.
void make_training_items(Source& source, TableOptions::Rows rows);

/// Makes the items to predict, in id order. Here labels cannot show that rows do not belong together, so unless
/// `rows` settles it, they are merged only if they are numbered as an export's are.
void make_items_to_predict(Source& source, TableOptions::Rows rows);

}  // namespace lupi
