#include "pipeline/data/parts.h"

#include <boost/regex.hpp>
#include <set>

#include "pipeline/data/paths.h"

namespace lupi {

Part part_named(std::string_view name) {
  static const boost::regex pattern(
      R"((?:(?:seg|images?|imgs?|data|dataset)[ _-]?)?)"
      R"((?:(train|training|trainval)|(val|valid|validate|validation|dev)|(test|testing|eval|evaluation|holdout)))"
      R"((?:[ _-]?(?:set|data|dataset|images?|imgs?|videos?|split|dir|20\d\d))?)",
      boost::regex::icase);
  boost::match_results<std::string_view::const_iterator> match;
  if (!boost::regex_match(name.begin(), name.end(), match, pattern)) return Part::none;
  if (match[1].matched) return Part::train;
  return match[2].matched ? Part::validation : Part::test;
}

std::map<std::string, Part> parts_among(const std::set<std::string>& names) {
  static const boost::regex word("[A-Z]?[a-z]+|[A-Z]+");
  std::map<std::string, Part> parts;
  std::map<std::string, std::map<std::string, Part>> by_other_words;
  for (const std::string& name : names) {
    if (part_named(name) != Part::none) parts[name] = part_named(name);

    Strings words(boost::sregex_token_iterator(name.begin(), name.end(), word), {});
    const auto naming =
        std::ranges::find_if(words, [](const std::string& one) { return part_named(one) != Part::none; });
    if (naming == words.end()) continue;
    const Part part = part_named(*naming);
    words.erase(naming);
    by_other_words[lower(join(words, " "))][name] = part;
  }

  for (const auto& [other_words, alike] : by_other_words) {
    const auto is_other_part = [first = alike.begin()->second](const auto& entry) { return entry.second != first; };
    if (std::ranges::any_of(alike, is_other_part)) parts.insert(alike.begin(), alike.end());
  }
  return parts;
}

void mark_test_items(Source& source, const Strings& split_column) {
  for (std::size_t i = 0; i < split_column.size(); ++i) {
    const std::string& name = split_column[i];
    source.items[i].part = part_named(name);
    if (source.items[i].part == Part::none && !name.empty() && !is_unlabelled_name(name)) {
      fail("{}: the split '{}' is not train, val or test; rename the column if it is no split",
           source.spec.path.string(), name);
    }
  }
}

void choose_test_items(Source& source) {
  std::set<Part> labelled;
  for (const Item& item : source.items) {
    if (!item.label.empty()) labelled.insert(item.part);
  }
  const bool has_training_side = labelled.contains(Part::train) || labelled.contains(Part::none);
  const bool on_validation =
      has_training_side && labelled.contains(Part::validation) && !labelled.contains(Part::test);
  // A folder that holds nothing but test/ is a collection like any other.
  const bool only_test =
      std::ranges::all_of(source.items, [](const Item& item) { return item.part == Part::test; });
  for (Item& item : source.items)
    item.test = (item.part == Part::test && !only_test) || (item.part == Part::validation && on_validation);
}

}  // namespace lupi
