#pragma once

// The two kinds of privileged data that everyone has: a larger network, and the names of the classes.

#include "pipeline/config/experiment.h"
#include "pipeline/data/source.h"

namespace lupi {

/// The teacher that messages suggest.
inline constexpr std::string_view kSuggestedTeacher = "siglip2-base";

/// The main source again, to be read by the teacher's recipe.
Source teacher_source(const Source& main, const Recipe& teacher);

/// The part of a recipe that reads texts, if it has one.
std::optional<std::size_t> text_side_of(const Recipe& recipe);

/// For each class as the file spells it, its descriptions, in the order of the file.
using Descriptions = std::vector<std::pair<std::string, std::string>>;

Descriptions read_descriptions(const fs::path& file);

/// A class's name as words: polar_bear and PolarBear are "polar bear".
std::string words_of_name(std::string_view name);

/// A source with an item for each class, whose inputs are the texts that stand for it: its descriptions, or else
/// its name in a few sentences. The descriptions' classes must be spelled as `classes` has them.
Source class_text_source(const Strings& classes, const Descriptions& descriptions, const RecipePart& reader);

}  // namespace lupi
