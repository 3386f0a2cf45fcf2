#include "extract/tables/feature_table.h"

#include <set>

#include "core/csv.h"
#include "core/error.h"
#include "extract/tables/array.h"

namespace lupi {
namespace {

constexpr double kMostColumns = 1e6;

FeatureTable table_from_csv(const Csv& csv, const fs::path& path) {
  const Strings& header = csv.header();
  if (csv.rows() == 0) fail("{} has a header and no rows", path.string());
  auto label = csv.column({"label", "class", "labels", "category", "target"});
  auto id = csv.column({"id", "ids", "filename", "file", "image", "name"});
  // A first column without a name, above named ones, is the row index that pandas and R write.
  const bool indexed = header.size() > 1 && !header[1].empty() && (header[0].empty() || header[0] == "Unnamed: 0");
  if (indexed && !id) id = 0;
  std::set<std::string> classes;
  for (std::size_t row = 0; label && !id && row < csv.rows(); ++row) classes.insert(csv.text(row, label));
  const bool by_class = classes.size() == csv.rows();
  // Classes have no groups, and Animals with Attributes has an attribute of that name.
  const auto group = by_class ? std::nullopt : csv.column({"group", "groups"});
  const Indices columns = indices_where(std::ssize(header), [&](std::size_t column) {
    return column != label && column != id && column != group && (!indexed || column > 0);
  });
  if (columns.empty()) fail("{} has no feature columns", path.string());
  if (std::ranges::count_if(header, [](const std::string& name) { return to_number(name).has_value(); }) + 1 ==
          std::ssize(header) &&
      header.size() > 2 && !label && !id) {
    fail("{} has no header; add a first line that names the columns, one of them 'label'", path.string());
  }

  FeatureTable table{Features(csv.rows(), columns.size())};
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    for (Index i = 0; i < std::ssize(columns); ++i) {
      table.features(static_cast<Index>(row), i) = static_cast<float>(csv.finite_number(row, columns[i]));
    }
    if (id) table.ids.push_back(csv.text(row, id));
    if (id && table.ids.back().empty()) fail("{}: the id is empty", csv.place(row));
    if (label) table.labels.push_back(csv.text(row, label));
    if (group) table.groups.push_back(csv.text(row, group));
  }
  table.columns = take(header, columns);
  std::set<std::string> keys;
  for (const std::string& name : table.columns) keys.insert(name_key(name));
  if (keys.size() < columns.size()) table.columns.clear();
  table.by_class = by_class;
  return table;
}

FeatureTable table_from_arrays(const fs::path& path) {
  const NamedArrays arrays = read_arrays(path);
  const Array* features = find_array(arrays, {"features", "x", "data", "fea", "feats", "embeddings"});
  if (features == nullptr && arrays.size() == 1) features = &arrays.begin()->second;
  if (features == nullptr) fail("{} has several arrays, and none is named 'features'", path.string());
  FeatureTable table{features->matrix()};
  const auto column = [&](std::initializer_list<std::string_view> names) {
    const Array* const array = find_array(arrays, names);
    if (array == nullptr || array == features) return Strings();
    const Index count = std::ssize(array->texts);
    if (count != table.features.rows() && count == table.features.cols() && extension_of(path) == ".mat") {
      table.features.transposeInPlace();  // MATLAB code often keeps a sample in each column.
    }
    if (count != table.features.rows()) {
      fail("{}: '{}' must be a list with an entry for each of the {} rows", path.string(), *names.begin(),
           table.features.rows());
    }
    return array->texts;
  };
  table.labels = column({"labels", "label", "y", "gnd", "classes"});
  table.ids = column({"ids", "id"});
  table.groups = column({"groups", "group"});
  for (Index row = 0; row < table.features.rows(); ++row) {
    if (!table.features.row(row).allFinite()) {
      fail("{}, row {}: a value is NaN or infinite; fill it in or remove the row", path.string(), row + 1);
    }
  }
  return table;
}

/// `label index:value ... # id`
FeatureTable table_from_libsvm(const std::string& text, const fs::path& path) {
  FeatureTable table;
  std::vector<std::tuple<Index, Index, float>> entries;
  Index first = 1;
  Index last = 0;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    const std::size_t comment = line.find('#');
    const auto words = words_of(line.substr(0, comment));
    if (words.empty()) continue;
    const bool labelled = words[0].find(':') == std::string_view::npos;
    for (const std::string_view word : std::span(words).subspan(labelled ? 1 : 0)) {
      if (word.starts_with("qid:")) continue;
      const std::size_t colon = word.find(':');
      const double index = to_number(word.substr(0, colon)).value_or(-1);
      const auto value = static_cast<float>(to_number(word.substr(colon + 1)).value_or(std::nan("")));
      if (colon == std::string_view::npos || index != std::floor(index) || index < 0 || !std::isfinite(value)) {
        fail("{}, line {}: '{:.40}' is not index:value with a finite value", path.string(), number, word);
      }
      if (index > kMostColumns)
        fail("{}, line {}: the index is over the limit of a million", path.string(), number);
      entries.emplace_back(table.labels.size(), static_cast<Index>(index), value);
      first = std::min(first, static_cast<Index>(index));
      last = std::max(last, static_cast<Index>(index));
    }
    table.labels.emplace_back(labelled ? words[0] : "");
    if (comment != std::string_view::npos) table.ids.emplace_back(trim(line.substr(comment + 1)));
  }
  if (std::set(table.ids.begin(), table.ids.end()).size() != table.labels.size()) table.ids.clear();
  check_dense_size(path.string(), static_cast<double>(table.labels.size()) * static_cast<double>(last),
                   entries.size());
  if (entries.empty()) fail("{} holds no features", path.string());
  table.features.setZero(std::ssize(table.labels), last - first + 1);
  for (const auto& [row, index, value] : entries) table.features(row, index - first) = value;
  return table;
}

bool is_libsvm(std::string_view text) {
  for (const std::string_view line : lines_of(text.substr(0, 1U << 16U))) {
    const auto words = words_of(line.substr(0, line.find('#')));
    if (words.size() < 2) continue;
    const Strings pair = split(words[1], ':');
    return pair.size() == 2 && (pair[0] == "qid" || (to_number(pair[0]) && to_number(pair[1])));
  }
  return false;
}

void write_csv_table(OutputFile& file, const FeatureTable& table) {
  Strings cells{"id", "label"};
  for (Index i = 0; i < table.features.cols(); ++i) cells.push_back(fmt::format("f{}", i));
  file.write(csv_line(cells));
  for (Index row = 0; row < table.features.rows(); ++row) {
    cells = {table.ids[row], table.labels[row]};
    for (const float value : table.features.row(row)) cells.push_back(fmt::to_string(value));
    file.write(csv_line(cells));
  }
}

/// LIBSVM wants numbers for labels, so classes count from 1 in name order, and 0 is no label.
void write_libsvm_table(OutputFile& file, const FeatureTable& table) {
  std::set<std::string> classes(table.labels.begin(), table.labels.end());
  classes.insert("");
  for (Index row = 0; row < table.features.rows(); ++row) {
    std::string line = std::to_string(std::distance(classes.begin(), classes.find(table.labels[row])));
    for (Index i = 0; i < table.features.cols(); ++i) {
      const float value = table.features(row, i);
      if (value != 0 || i + 1 == table.features.cols()) line += fmt::format(" {}:{}", i + 1, value);
    }
    file.write(line + '\n');
  }
}

}  // namespace

FeatureTable read_feature_table(const fs::path& path) {
  if (contains(std::array{".npz", ".npy", ".mat"}, extension_of(path))) return table_from_arrays(path);
  std::string text = read_text(path);
  return is_libsvm(text) ? table_from_libsvm(text, path)
                         : table_from_csv(Csv(std::move(text), path.string()), path);
}

void check_export_format(const fs::path& path) {
  if (!contains(std::array{".npz", ".csv", ".libsvm", ".svm", ".txt"}, extension_of(path))) {
    fail<UsageError>("export is '{}', but must end in .npz, .csv or .libsvm", path.string());
  }
}

void write_feature_table(const fs::path& path, const FeatureTable& table) {
  check_export_format(path);
  if (extension_of(path) == ".npz") {
    write_npz(path, {{"features", npy_bytes(table.features)},
                     {"ids", npy_bytes(table.ids)},
                     {"labels", npy_bytes(table.labels)}});
    return;
  }
  OutputFile file(path);
  (extension_of(path) == ".csv" ? write_csv_table : write_libsvm_table)(file, table);
  file.commit();
}

}  // namespace lupi
