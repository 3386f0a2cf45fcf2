#include "extract/tables/json_lines.h"

#include "core/csv.h"
#include "core/error.h"
#include "core/json.h"

namespace lupi {
namespace {

/// Lines with different keys could make a table far larger than their file.
constexpr std::size_t kMostKeysAfterFirstLine = 100;

std::string json_cell(const Json& value, std::string_view separator) {
  if (value.is_null()) return "";
  if (value.is_string()) return value;
  if (!value.is_array()) return dump_json(value);
  Strings entries;
  for (const Json& entry : value)
    entries.push_back(entry.is_string() ? entry.get<std::string>() : dump_json(entry));
  return join(entries, separator);
}

}  // namespace

std::string csv_of_json_lines(std::string_view text, const std::string& name, std::string_view separator) {
  Strings keys;
  std::vector<Json> records;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    if (trim(line).empty()) continue;
    const std::string where = fmt::format("{}, line {}", name, number);
    const Json& record = records.emplace_back(parse_json(line, where));
    if (!record.is_object() || record.empty()) fail("{}: each line must be a JSON object", where);

    for (const auto& entry : record.items()) {
      const bool has_room = keys.size() < records[0].size() + kMostKeysAfterFirstLine;
      if (has_room && !contains(keys, entry.key())) keys.push_back(entry.key());
    }
  }

  std::string csv = "sep=,\n" + csv_line(keys);
  for (const Json& record : records) {
    Strings cells;
    for (const std::string& key : keys) cells.push_back(json_cell(record.value(key, Json()), separator));
    csv += csv_line(cells);
  }
  return csv;
}

std::string read_as_csv(const fs::path& path) {
  return extension_of(path) == ".jsonl" ? csv_of_json_lines(read_text(path), path.string()) : read_text(path);
}

}  // namespace lupi
