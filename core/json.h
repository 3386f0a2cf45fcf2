#pragma once

#include <nlohmann/json.hpp>
#include <string>
#include <string_view>

#include "core/error.h"

namespace lupi {

using Json = nlohmann::json;

/// Parses JSON of limited depth. Errors start with `where`.
inline Json parse_json(std::string_view text, std::string_view where) {
  constexpr int kMaxDepth = 64;
  int depth = 0;
  bool quoted = false;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    if (c == '\\') ++i;
    if (c == '"') quoted = !quoted;
    if (quoted) continue;
    depth += static_cast<int>(c == '[' || c == '{') - static_cast<int>(c == ']' || c == '}');
    if (depth > kMaxDepth) fail("{}: the JSON is nested deeper than the limit of {}", where, kMaxDepth);
  }
  try {
    return Json::parse(text);
  } catch (const Json::exception& error) {
    fail("{}: not valid JSON: {:.200}", where, error.what());
  }
}

/// File names need not be UTF-8; bytes that are not become U+FFFD.
inline std::string dump_json(const Json& json, int indent = -1) {
  return json.dump(indent, ' ', false, Json::error_handler_t::replace);
}

}  // namespace lupi
