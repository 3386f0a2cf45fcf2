#pragma once

#include <unordered_map>

#include "core/matrix.h"
#include "core/text.h"
#include "extract/unicode.h"

namespace lupi {

/// Finds a name in a list: as it is spelled, in any Unicode form; or else without regard to case, spaces, _ and -,
/// if that leaves no doubt.
class NameFinder {
 public:
  explicit NameFinder(const Strings& names = {}) {
    for (const std::string& name : names) add(name);
  }

  void add(const std::string& name) {
    exact_.try_emplace(composed(name), count_);
    loose_[loose_key(name)].push_back(count_);
    ++count_;
  }

  /// Its position in the list.
  std::optional<int> operator()(const std::string& name) const {
    if (const auto same = exact_.find(composed(name)); same != exact_.end()) return same->second;
    const auto alike = loose_.find(loose_key(name));
    return alike != loose_.end() && alike->second.size() == 1 ? std::optional(alike->second[0]) : std::nullopt;
  }

 private:
  static std::string loose_key(const std::string& name) { return name_key(case_folded(name)); }

  std::unordered_map<std::string, int> exact_;
  std::unordered_map<std::string, Indices> loose_;
  int count_ = 0;
};

}  // namespace lupi
