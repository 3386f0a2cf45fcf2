#include "extract/tables/export_record.h"

#include "core/feature_kinds.h"
#include "core/json.h"

namespace lupi {

std::string encode_export_record(const ExportRecord& record, const Digest& content) {
  Json json{{"format", "lupi-export"},
            {"version", 1},
            {"recipe", record.recipe},
            {"layout", Json::array()},
            {"exact_labels", record.exact_labels},
            {"has_samples", record.has_samples},
            {"ids_are_rows", record.ids_are_rows},
            {"checksum", content.hex()}};
  for (const Block& block : record.layout)
    json["layout"].push_back({{"kind", kFeatureKindNames[static_cast<int>(block.kind)]}, {"width", block.width}});
  return dump_json(json);
}

std::optional<ExportRecord> decode_export_record(std::string_view text, const Digest& content) {
  if (text.find(content.hex()) == std::string_view::npos) return std::nullopt;
  const Json json = parse_json(text, "the export's record");
  try {
    if (json.at("version") != 1) fail("the export was written by a later lupi; upgrade lupi");
    ExportRecord record{.recipe = json.at("recipe"),
                        .exact_labels = json.at("exact_labels"),
                        .has_samples = json.at("has_samples"),
                        .ids_are_rows = json.at("ids_are_rows")};
    for (const Json& block : json.at("layout")) {
      const auto* const kind = std::ranges::find(kFeatureKindNames, block.at("kind").get<std::string>());
      const Json& width = block.at("width");
      if (kind == kFeatureKindNames.end() || !width.is_number_unsigned() || width.get<int>() <= 0)
        fail("the export's record is damaged");
      record.layout.push_back(
          {.kind = static_cast<FeatureKind>(kind - kFeatureKindNames.begin()), .width = width.get<int>()});
    }
    return record;
  } catch (const Json::exception&) {
    fail("the export's record is damaged");
  }
}

}  // namespace lupi
