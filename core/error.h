#pragma once

#include <fmt/format.h>

#include <utility>

#include "lupi/error.h"

namespace lupi {

/// Throws an Error, or the kind of Error that is named, with a formatted message.
template <class E = Error, class... Args>
[[noreturn]] void fail(fmt::format_string<Args...> format, Args&&... args) {
  throw E(fmt::format(format, std::forward<Args>(args)...));
}

}  // namespace lupi
