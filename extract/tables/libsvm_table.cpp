// LIBSVM text: `label index:value ... # comment`.
//
// A comment is the row's id. In an export it is `id=... label=... group=... split=...`, and the last one also has
// the columns' names and the record. LIBSVM's own programs pass over a comment only if it follows a row and holds
// no colon, so values are percent-encoded.

#include <charconv>
#include <set>

#include "core/csv.h"
#include "extract/tables/array.h"
#include "extract/tables/export_record.h"
#include "extract/tables/table_formats.h"

namespace lupi {
namespace {

constexpr std::string_view kRecordField = " lupi=";

std::string comment_value(std::string_view text) {
  std::string encoded;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    const bool plain = byte > ' ' && c != ':' && c != '%';
    encoded += plain ? std::string(1, c) : fmt::format("%{:02X}", byte);
  }
  return encoded;
}

std::string from_comment_value(std::string_view text) {
  std::string decoded;
  for (std::size_t i = 0; i < text.size(); ++i) {
    unsigned char byte = text[i];
    if (byte == '%' && i + 2 < text.size()) {
      std::from_chars(&text[i + 1], std::next(&text[i + 2]), byte, 16);
      i += 2;
    }
    decoded += static_cast<char>(byte);
  }
  return decoded;
}

/// The values of the fields with this key.
Strings comment_fields(std::string_view comment, std::string_view key) {
  Strings values;
  for (const std::string_view field : words_of(comment)) {
    if (field.starts_with(key)) values.push_back(from_comment_value(field.substr(key.size())));
  }
  return values;
}

/// Takes ids, names of classes, groups and splits from an export's comments.
void read_export_comments(FeatureTable& table, const std::vector<std::string_view>& comments,
                          const fs::path& path) {
  std::map<std::string, std::string> class_names;
  for (std::size_t row = 0; row < comments.size(); ++row) {
    const std::string name = join(comment_fields(comments[row], "label="));
    const std::string& earlier = class_names.try_emplace(table.labels[row], name).first->second;
    if (earlier != name) {
      fail("{}: the comments call the label {} both '{}' and '{}'; correct or remove them", path.string(),
           table.labels[row], earlier, name);
    }
    table.labels[row] = name;
    table.ids.push_back(join(comment_fields(comments[row], "id=")));
    table.groups.push_back(join(comment_fields(comments[row], "group=")));
    table.splits.push_back(join(comment_fields(comments[row], "split=")));
    if (table.columns.empty()) table.columns = comment_fields(comments[row], "column=");
  }

  if (std::ranges::all_of(table.splits, &std::string::empty)) table.splits.clear();
  if (std::ssize(table.columns) != table.features.cols()) table.columns.clear();
}

void read_comments(FeatureTable& table, const std::vector<std::string_view>& comments, const fs::path& path) {
  const auto is_exported = [](std::string_view comment) {
    return comment.starts_with("id=") && comment.find(" label=") != std::string_view::npos;
  };
  if (std::ranges::all_of(comments, is_exported)) {
    read_export_comments(table, comments, path);
  } else if (std::ranges::any_of(comments, is_exported)) {
    fail("{} mixes rows of an export with others, whose labels may mean other classes", path.string());
  } else if (!contains(comments, "") && std::set(comments.begin(), comments.end()).size() == comments.size()) {
    table.ids.assign(comments.begin(), comments.end());
  }
}

std::optional<ExportRecord> record_in_libsvm(std::string_view text) {
  const std::size_t last_line = text.substr(0, text.size() - 1).rfind('\n') + 1;
  const std::size_t field = text.find(kRecordField, last_line);
  if (field == std::string_view::npos) return std::nullopt;
  return decode_export_record(from_comment_value(text.substr(field + kRecordField.size())),
                              digest_of(text.substr(0, field)));
}

struct LibsvmEntry {
  Index row = 0;
  Index index = 0;
  float value = 0;
};

LibsvmEntry parse_libsvm_entry(std::string_view word, Index row, const fs::path& path, std::size_t line) {
  const std::size_t colon = word.find(':');
  const double index = to_number(word.substr(0, colon)).value_or(-1);
  const auto value = static_cast<float>(to_number(word.substr(colon + 1)).value_or(std::nan("")));
  if (colon == std::string_view::npos || index != std::floor(index) || index < 0 || !std::isfinite(value))
    fail("{}, line {}: '{:.40}' is not index:value with a finite value", path.string(), line, word);
  if (index > kMaxColumns) fail("{}, line {}: the index is over the limit of a million", path.string(), line);
  return {.row = row, .index = static_cast<Index>(index), .value = value};
}

void fill_libsvm_features(FeatureTable& table, const std::vector<LibsvmEntry>& entries, const fs::path& path) {
  if (entries.empty()) fail("{} holds no features", path.string());
  const auto [lowest, highest] = std::ranges::minmax(entries, {}, &LibsvmEntry::index);
  const int first = lowest.index == 0 ? 0 : 1;
  const Index width = highest.index - first + 1;
  check_dense_size(path.string(), static_cast<double>(table.labels.size()) * static_cast<double>(width),
                   entries.size());

  table.first_index = first;
  table.features.setZero(std::ssize(table.labels), width);
  for (const auto& [row, index, value] : entries) table.features(row, index - first) = value;
}

std::string libsvm_row(const FeatureTable& table, Index row, int class_number) {
  std::string line = std::to_string(class_number);
  for (Index i = 0; i < table.features.cols(); ++i) {
    const float value = table.features(row, i);
    if (value != 0 || i + 1 == table.features.cols()) line += fmt::format(" {}:{}", i + 1, value);
  }

  line += fmt::format(" # id={} label={}", comment_value(table.ids[row]), comment_value(table.labels[row]));
  if (!table.groups.empty()) line += " group=" + comment_value(table.groups[row]);
  if (!table.splits.empty()) line += " split=" + comment_value(table.splits[row]);
  return line;
}

bool sniff_libsvm(const FileHead& head) {
  const auto is_entry = [](std::string_view word) {
    const Strings pair = split(word, ':');
    return pair.size() == 2 && (pair[0] == "qid" || to_number(pair[0]));
  };
  // A CSV file's title may look like one row, as in "Saved 12:30".
  constexpr int kRowsToSee = 3;
  int rows = 0;
  for (const std::string_view line : lines_of(head.bytes)) {
    const auto words = words_of(line.substr(0, line.find('#')));
    if (words.empty()) continue;
    const bool has_entry = is_entry(words[0]) || (words.size() > 1 && is_entry(words[1]));
    const bool label_alone = words.size() == 1 && words[0].find_first_of(",;|") == std::string_view::npos;
    if (!has_entry && !label_alone) return false;
    rows += has_entry ? 1 : 0;
    if (rows == kRowsToSee) break;
  }
  return rows > 0;
}

RawTable read_libsvm_table(const fs::path& path) {
  const std::string text = read_text(path);
  FeatureTable table;
  std::vector<LibsvmEntry> entries;
  std::vector<std::string_view> comments;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    const std::size_t comment = line.find('#');
    const auto words = words_of(line.substr(0, comment));
    if (words.empty()) continue;
    if (words.size() == 1 && words[0].find(':') == std::string_view::npos && !to_number(words[0]) &&
        entries.empty())
      fail("{}, line {}: '{:.40}' is no row of LIBSVM text; put # before a title", path.string(), number, words[0]);

    const bool labelled = words[0].find(':') == std::string_view::npos;
    for (const std::string_view word : std::span(words).subspan(labelled ? 1 : 0)) {
      if (!word.starts_with("qid:"))
        entries.push_back(parse_libsvm_entry(word, std::ssize(comments), path, number));
    }
    table.labels.emplace_back(labelled ? words[0] : "");
    comments.push_back(comment == std::string_view::npos ? "" : trim(line.substr(comment + 1)));
  }

  fill_libsvm_features(table, entries, path);
  read_comments(table, comments, path);
  table.record = record_in_libsvm(text);
  return {.table = std::move(table)};
}

}  // namespace

extern TableFormat libsvm_format() {
  return {.format = {.name = "LIBSVM text",
                     .type = FileType::table,
                     .extensions = ".libsvm .svm .txt .csv .tsv",
                     .sniff = sniff_libsvm},
          .read = read_libsvm_table};
}

/// LIBSVM wants numbers for labels, so classes count from 1 in name order, and 0 is no label.
void write_libsvm_export(const fs::path& path, const FeatureTable& table, const ExportRecord& record) {
  std::map<std::string, int> class_numbers{{"", 0}};
  for (const std::string& label : table.labels) class_numbers[label] = 0;
  int next = 0;
  for (auto& [label, number] : class_numbers) {
    number = next;
    ++next;
  }

  std::string text;
  for (Index row = 0; row < table.features.rows(); ++row) {
    if (row > 0) text += '\n';
    text += libsvm_row(table, row, class_numbers[table.labels[row]]);
  }
  for (const std::string& name : table.columns) text += " column=" + comment_value(name);

  const std::string encoded = comment_value(encode_export_record(record, digest_of(text)));
  text += fmt::format("{}{}\n", kRecordField, encoded);
  write_file(path, text);
}

std::optional<ExportRecord> libsvm_export_record(const fs::path& path) { return record_in_libsvm(read_file(path)); }

}  // namespace lupi
