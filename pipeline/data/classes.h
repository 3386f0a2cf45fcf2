#pragma once

#include "pipeline/data/source.h"

namespace lupi {

/// The classes of the main source's training side, in natural order. Every label of the source is respelled as its
/// class. Folders with different names are different classes. Typed labels that differ only in case or in Unicode
/// form are one class; those that differ in spaces, hyphens or underscores are an error, unless `named` has both.
Strings settle_classes(Source& main, const Strings& named);

/// Respells another source's labels as the classes that they name, where case, spaces, hyphens and underscores do
/// not count. A label that names no class stays as it is.
void match_classes(Source& source, const Strings& classes);

/// Gives one spelling to groups that are typed in several, as P3 and p3, or 3 and 3.0.
void merge_typed_groups(Source& source);

/// The class that a name matches in that way, if any does.
std::optional<std::string> find_class(const std::string& name, const Strings& classes);

/// The class that a user means by a name, which is matched in the same way.
std::string class_named(const std::string& name, const Strings& classes);

/// Why typed labels are no classes: they are a continuous target, or several labels in a cell. Empty if they are.
std::string obstacle_in_labels(const Source& source);

}  // namespace lupi
