#pragma once

// Pieces of messages.

#include <fmt/format.h>

#include "core/text.h"

namespace lupi {

/// "1 item", "2 items", "2 classes".
std::string counted(std::size_t count, std::string_view noun);

/// The first few names, and how many more there are.
std::string some_of(const Strings& names, std::size_t shown = 5);

/// "2.5 s", "12 min", "1.7 h".
std::string duration_text(double seconds);

/// A fraction as a percentage with one decimal: "61.8".
std::string percent_text(double fraction);

/// A difference of two fractions, in points and with its sign: "+2.5".
std::string points_text(double difference);

/// Rows in aligned columns: the first to the left, and the others to the right unless `all_left`.
std::string aligned(const std::vector<Strings>& rows, bool all_left = false);

}  // namespace lupi
