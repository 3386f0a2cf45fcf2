#pragma once

#include "extract/pooling.h"
#include "extract/recipe.h"

namespace lupi {

/// The options of the recipe `table`.
struct TableOptions {
  /// How the rows are normalised. `recorded` is as the export that holds them says.
  enum class Kind { columns, histogram, embedding, recorded };
  /// Whether rows with ids such as cup1#03 are items, or the samples of one item.
  enum class Rows { automatic, items, samples };
  /// How the columns correspond to those of the main table.
  enum class Match { automatic, position, none };

  std::optional<Kind> kind{};
  Rows rows = Rows::automatic;
  Match match = Match::automatic;
  Strings keep{};  ///< Columns that are features, though they look like row numbers or the label.
  Pooling pool = Pooling::automatic;

  void declare(OptionTable& table);
};

/// A recipe without these options, such as `dap`, gets their defaults.
TableOptions table_options(const RecipePart& part);

}  // namespace lupi
