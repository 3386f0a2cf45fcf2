#pragma once

#include "core/text.h"

namespace lupi {

/// The known name that this one is probably a slip for: it has the same letters in another order, or differs
/// in one letter, or in two of five or more.
std::optional<std::string> slip_for(std::string_view name, const Strings& known);

}  // namespace lupi
