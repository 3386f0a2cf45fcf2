#include "extract/geometry/box_files/yolo_dataset.h"

#include <boost/regex.hpp>
#include <mutex>
#include <set>

#include "core/json.h"
#include "core/text.h"

namespace lupi {
namespace {

/// Cuts YAML at each of `marks` that is outside quotes.
std::vector<std::string_view> split_outside_quotes(std::string_view text, std::string_view marks) {
  std::vector<std::string_view> pieces;
  std::size_t start = 0;
  char quote = 0;
  char before = ',';
  for (std::size_t i = 0; i < text.size(); ++i) {
    const char c = text[i];
    // A quote only opens a value, so the apostrophe of an unquoted name is a letter. A doubled one opens anew.
    const bool may_open = contains(std::string_view(",:[{-\n"), before) || before == c;
    if (quote != 0) {
      if (c == quote && text[i - 1] != '\\') quote = 0;
    } else if ((c == '"' || c == '\'') && may_open) {
      quote = c;
    } else if (contains(marks, c) && (c != '#' || i == 0 || text[i - 1] == ' ' || text[i - 1] == '\t')) {
      pieces.push_back(text.substr(start, i - start));
      start = i + 1;
    }
    if (c != ' ') before = c;
  }
  pieces.push_back(text.substr(start));
  return pieces;
}

/// A value without its quotes and escapes. PyYAML writes each letter beyond ASCII as an escape.
std::string yaml_scalar(std::string_view text) {
  text = trim(text);
  if (text.size() < 2 || text.front() != text.back()) return std::string(text);
  const std::string inner(text.substr(1, text.size() - 2));
  if (text.front() == '\'') return boost::regex_replace(inner, boost::regex("''"), "'");
  if (text.front() != '"') return std::string(text);

  // But for \xE9, the escapes are JSON's.
  const std::string as_json = boost::regex_replace(std::string(text), boost::regex(R"(\\x)"), R"(\\u00)");
  const Json parsed = Json::parse(as_json, nullptr, false);
  return parsed.is_string() ? parsed.get<std::string>() : inner;
}

/// The text of a top-level key's value, without comments; none if the key is absent.
std::optional<std::string> yaml_value(std::string_view text, std::string_view key) {
  std::optional<std::string> value;
  for (const std::string_view whole_line : lines_of(text)) {
    const std::string_view line = split_outside_quotes(whole_line, "#")[0];
    if (trim(line).empty()) continue;
    if (!value) {
      const std::size_t colon = line.find(':');
      const bool found =
          colon != std::string_view::npos && line[0] != ' ' && yaml_scalar(line.substr(0, colon)) == key;
      if (found) value = line.substr(colon + 1);
      continue;
    }
    const bool next_key =
        std::isalpha(static_cast<unsigned char>(line[0])) != 0 && line.find(':') != std::string_view::npos;
    if (next_key) break;
    *value += fmt::format("\n{}", line);
  }
  return value;
}

/// The entries of a list or a map, in either of YAML's styles. A list's keys are the positions.
std::map<std::string, std::string> yaml_entries(std::string_view value) {
  value = trim(value);
  const bool bracketed = value.size() > 1 && (value[0] == '[' || value[0] == '{');
  const bool listed = value.starts_with('[') || value.starts_with('-');
  const auto items = bracketed ? split_outside_quotes(value.substr(1, value.size() - 2), ",") : lines_of(value);

  std::map<std::string, std::string> entries;
  for (std::string_view item : items) {
    item = trim(item);
    if (listed && !item.empty()) {
      entries.emplace(std::to_string(entries.size()), yaml_scalar(item.substr(bracketed ? 0 : 1)));
    } else if (const std::size_t colon = item.find(':'); colon != std::string_view::npos) {
      entries.emplace(yaml_scalar(item.substr(0, colon)), yaml_scalar(item.substr(colon + 1)));
    }
  }
  return entries;
}

/// A name on each line, as Darknet and labelImg list them.
YoloDataset parse_name_list(std::string_view text) {
  YoloDataset dataset;
  for (const std::string_view line : lines_of(text)) {
    if (!trim(line).empty()) dataset.class_names.emplace(std::to_string(dataset.class_names.size()), trim(line));
  }
  return dataset;
}

void fill_from(YoloDataset& dataset, const YoloDataset& farther) {
  if (dataset.class_names.empty()) dataset.class_names = farther.class_names;
  if (!dataset.keypoint_values) dataset.keypoint_values = farther.keypoint_values;
}

/// What the files of one folder say: data.yaml first, then other YAML files, then lists of names.
YoloDataset yolo_dataset_in(const fs::path& folder) {
  constexpr std::uintmax_t kLargestFile = 4U << 20U;  // ImageNet-21k's names are a tenth of this.
  enum Rank { data_yaml, other_yaml, name_list };
  std::set<std::pair<Rank, fs::path>> files;
  std::error_code error;
  for (fs::directory_iterator at(folder, error), end; at != end; at.increment(error)) {
    const std::string name = lower(at->path().filename().native());
    if (name.starts_with('.')) continue;
    if (name.ends_with(".yaml") || name.ends_with(".yml")) {
      files.emplace(name.starts_with("data.") ? data_yaml : other_yaml, at->path());
    } else if (name == "classes.txt" || name == "_darknet.labels" || name.ends_with(".names")) {
      files.emplace(name_list, at->path());
    }
  }

  YoloDataset dataset;
  for (const auto& [rank, file] : files) {
    if (fs::file_size(file, error) > kLargestFile) continue;
    try {
      const std::string text = read_text(file);
      fill_from(dataset, rank == name_list ? parse_name_list(text) : parse_yolo_yaml(text));
    } catch (const Error&) {
      if (rank != other_yaml) throw;  // Any other may have nothing to do with these labels.
    }
  }
  return dataset;
}

}  // namespace

YoloDataset parse_yolo_yaml(std::string_view text) {
  const std::optional<std::string> names = yaml_value(text, "names");
  const std::optional<std::string> shape = yaml_value(text, "kpt_shape");
  YoloDataset dataset{.class_names = yaml_entries(names.value_or(""))};
  if (names) dataset.keypoint_values = 0;

  std::map<std::string, std::string> sizes = yaml_entries(shape.value_or(""));
  const double values = to_number(sizes["0"]).value_or(0) * to_number(sizes["1"]).value_or(0);
  constexpr double kMostValues = 1e6;
  if (values > 0 && values < kMostValues) dataset.keypoint_values = static_cast<std::size_t>(values);
  return dataset;
}

std::shared_ptr<const YoloDataset> yolo_dataset_around(const fs::path& folder) {
  constexpr int kFoldersAbove = 3;  // As in labels/train/CLASS.
  static std::mutex mutex;
  static std::map<fs::path, std::shared_ptr<const YoloDataset>> around;
  static std::map<fs::path, YoloDataset> within;
  const fs::path start = fs::absolute("." / folder / "").lexically_normal().parent_path();

  const std::scoped_lock lock(mutex);
  if (const auto known = around.find(start); known != around.end()) return known->second;
  YoloDataset dataset;
  fs::path above = start;
  for (int level = 0; level <= kFoldersAbove; ++level) {
    if (!within.contains(above)) within.emplace(above, yolo_dataset_in(above));
    fill_from(dataset, within[above]);
    if (dataset.keypoint_values && !dataset.class_names.empty()) break;
    above = above.parent_path();
  }
  return around.emplace(start, std::make_shared<const YoloDataset>(std::move(dataset))).first->second;
}

}  // namespace lupi
