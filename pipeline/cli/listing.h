#pragma once

#include <string>

namespace lupi {

/// The text of `lupi list features`, `methods` or `protocols`.
std::string listing(const std::string& topic);

}  // namespace lupi
