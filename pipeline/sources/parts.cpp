#include "pipeline/sources/parts.h"

#include <boost/regex.hpp>
#include <set>

#include "pipeline/console.h"

namespace lupi {
namespace {

/// The part that can be tested on: the later one that holds a class of the training side.
Part testable_part(const Source& source, const std::vector<Part>& parts) {
  std::set<std::string> trained;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] == Part::train || parts[i] == Part::none) trained.insert(source.items[i].label);
  }
  trained.erase("");

  Part tested = Part::none;
  for (std::size_t i = 0; i < parts.size(); ++i) {
    if (parts[i] > Part::train && !source.items[i].label.empty()) tested = std::max(tested, parts[i]);
  }
  const bool trains_on_validation = tested == Part::test && contains(parts, Part::validation);
  return trained.empty() && !trains_on_validation ? Part::none : tested;
}

}  // namespace

Part part_named(std::string_view name) {
  static const boost::regex pattern(
      R"((?:(?:seg|images?|imgs?|data|dataset)[ _-]?)?)"
      R"((?:(train|training|trainval)|(val|valid|validate|validation|dev)|(test|testing|eval|evaluation|holdout)))"
      R"((?:[ _-]?(?:set|data|dataset|images?|imgs?|videos?|split|dir|\d{4}))?)",
      boost::regex::icase);
  boost::match_results<std::string_view::const_iterator> match;
  if (!boost::regex_match(name.begin(), name.end(), match, pattern)) return Part::none;
  if (match[1].matched) return Part::train;
  return match[2].matched ? Part::validation : Part::test;
}

void mark_test_items(Source& source, const std::vector<Part>& parts) {
  const Part tested = testable_part(source, parts);
  for (std::size_t i = 0; i < parts.size(); ++i) {
    source.items[i].test = parts[i] == Part::test || (parts[i] == Part::validation && tested == Part::validation);
  }
}

void mark_test_items(Source& source, const Strings& split_column) {
  std::vector<Part> parts;
  parts.reserve(split_column.size());
  for (const std::string& name : split_column) {
    parts.push_back(part_named(name));
    if (parts.back() == Part::none && !name.empty() && !lower(name).starts_with("unlabel")) {
      fail("{}: the split '{}' is not train, val or test; rename the column if it is no split",
           source.spec.path.string(), name);
    }
  }
  mark_test_items(source, parts);
}

}  // namespace lupi
