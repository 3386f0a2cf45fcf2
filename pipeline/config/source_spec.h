#pragma once

#include "extract/recipe.h"

namespace lupi {

/// What the items of a source are.
enum class Media { images, views, frames, videos, meshes, skeletons, boxes, attributes, table, texts };

const Strings& media_names();
Media media_named(std::string_view name);
inline const std::string& name_of(Media media) { return media_names()[static_cast<int>(media)]; }
InputKind input_kind(Media media);

/// Where a source is, and how to read it. What is left empty follows from the files.
struct SourceSpec {
  enum class Role { main, paired, unpaired };

  Role role = Role::main;
  fs::path path;
  std::optional<Media> media{};
  Recipe features{};
  std::string pair_by{};  ///< The regex that joins twins to main items.

  /// The flag that says what this source holds.
  std::string_view media_flag() const { return role == Role::main ? "--media" : "--privileged-media"; }
};

}  // namespace lupi
