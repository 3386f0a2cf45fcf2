#pragma once

#include <string>
#include <vector>

namespace lupi {

/// The names and versions of lupi and of the libraries that shape its results.
std::vector<std::pair<std::string, std::string>> versions();

}  // namespace lupi
