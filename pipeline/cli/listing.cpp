#include "pipeline/cli/listing.h"

#include "extract/recipe.h"
#include "pipeline/config/protocols.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// Each entry with its options. An option is explained the first time that it appears.
template <class Entries>
std::string with_options(const Entries& entries) {
  std::vector<Strings> rows;
  Strings explained;
  for (const auto& entry : entries) {
    rows.push_back({entry.name, entry.help});

    Strings repeated;
    for (const Option& option : entry.options) {
      const std::string key = option.name + option.fallback + option.help;
      if (contains(explained, key)) {
        repeated.push_back(option.name);
        continue;
      }
      explained.push_back(key);
      rows.push_back({fmt::format("    {}={}", option.name, option.fallback),
                      option.help + (option.choices.empty() ? "" : " (" + join(option.choices) + ")")});
    }
    if (!repeated.empty()) rows.push_back({"    as above:", join(repeated)});
  }
  return aligned(rows, /*all_left=*/true);
}

}  // namespace

std::string listing(const std::string& topic) {
  if (topic == "features") return with_options(extractor_types());
  if (topic == "methods") return with_options(methods());
  if (topic != "protocols") fail_unknown("list", topic, {"features", "methods", "protocols"});

  std::vector<Strings> rows;
  for (const Protocol& protocol : protocols()) rows.push_back({std::string(protocol.name), protocol.summary()});
  return aligned(rows, /*all_left=*/true);
}

}  // namespace lupi
