#pragma once

#include <array>
#include <string_view>

namespace lupi {

/// How models and exports spell each FeatureKind, in its order.
inline constexpr std::array<std::string_view, 4> kFeatureKindNames{"embedding", "histogram", "coordinates",
                                                                   "table"};

}  // namespace lupi
