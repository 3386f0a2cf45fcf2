#pragma once

#include <unordered_set>

#include "pipeline/data/source.h"

namespace lupi {

/// The last parts of a source's ids.
class ItemNames {
 public:
  explicit ItemNames(const Source& source);

  /// Whether an id or a path ends in one of them.
  bool has(const std::string& id) const;

 private:
  std::unordered_set<std::string> names_;
};

/// For each main item, its twins: by id; else by a unique last part of the id; else by the spec's regex. Tables
/// pair by row where one has no ids, or they number their rows from different starts. Boxes get the image of their
/// main item. No match at all is an error.
std::vector<Indices> pair_items(const Source& main, Source& twins);

}  // namespace lupi
