// Tables in the arrays of a .npy, .npz or .mat file.

#include "extract/tables/array.h"
#include "extract/tables/export_record.h"
#include "extract/tables/table_formats.h"
#include "models/zip_file.h"

namespace lupi {
namespace {

constexpr std::string_view kRecordMember = "lupi";

const Array& feature_array(const NamedArrays& arrays) {
  if (const Array* const named = find_array(arrays, {"features", "x", "data", "fea", "feats", "embeddings"}))
    return *named;

  const auto is_readable = [](const auto& entry) { return entry.second.problem.empty(); };
  if (std::ranges::count_if(arrays, is_readable) > 1)
    fail("there are several arrays, and none is named 'features'");
  return std::ranges::find_if(arrays, is_readable)->second;
}

/// scikit-learn's data sets number their classes in `target`, and name them in `target_names`.
void name_targets(Strings& labels, const Strings& names) {
  for (std::string& label : labels) {
    const double number = to_number(label).value_or(-1);
    if (number >= 0 && number < static_cast<double>(names.size()) && number == std::floor(number))
      label = names[static_cast<std::size_t>(number)];
  }
}

FeatureTable table_in_arrays(const NamedArrays& arrays, bool from_matlab) {
  const Array& features = feature_array(arrays);
  FeatureTable table{.features = features.matrix()};
  const auto for_rows = [&](std::initializer_list<std::string_view> names) {
    const Array* const array = find_array(arrays, names);
    if (array == nullptr || array == &features) return Strings();
    const Index count = std::ssize(array->texts);
    // MATLAB code often keeps a sample in each column.
    if (from_matlab && count != table.features.rows() && count == table.features.cols())
      table.features.transposeInPlace();
    if (count != table.features.rows())
      fail("'{}' must be a list with an entry for each of the {} rows", *names.begin(), table.features.rows());
    return array->texts;
  };

  table.labels = for_rows({"labels", "label", "y", "gnd"});
  if (table.labels.empty()) {
    table.labels = for_rows({"target", "targets", "classes", "class"});
    const auto names = arrays.find("target_names");
    if (names != arrays.end()) name_targets(table.labels, names->second.texts);
  }
  table.ids = for_rows({"ids", "id"});
  table.groups = for_rows({"groups", "group"});
  table.splits = for_rows({"split"});
  for (const Strings* const list : {&table.labels, &table.ids, &table.groups, &table.splits}) {
    if (!list->empty() && std::ssize(*list) != table.features.rows()) fail("its lists differ in length");
  }

  for (const char* const member : {"feature_names", "columns"}) {
    const auto names = arrays.find(member);
    if (names != arrays.end() && std::ssize(names->second.texts) == table.features.cols())
      table.columns = names->second.texts;
  }
  return table;
}

RawTable read_array_table(const fs::path& path) {
  const NamedArrays arrays = read_arrays(path);
  RawTable raw;
  try {
    raw.table = table_in_arrays(arrays, extension_of(path) == ".mat");
    if (extension_of(path) == ".npz") raw.table.record = npz_export_record(path);
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }

  for (Index row = 0; row < raw.table.features.rows(); ++row) {
    if (!raw.table.features.row(row).allFinite())
      fail("{}, row {}: a value is NaN or infinite; fill it in or remove the row", path.string(), row + 1);
  }
  return raw;
}

}  // namespace

extern TableFormat numpy_format() {
  return {.format = {.name = "NumPy arrays", .type = FileType::table, .extensions = ".npy .npz"},
          .read = read_array_table};
}

extern TableFormat matlab_format() {
  return {.format = {.name = "MATLAB variables", .type = FileType::table, .extensions = ".mat"},
          .read = read_array_table};
}

void write_npz_export(const fs::path& path, const FeatureTable& table, const ExportRecord& record) {
  NpzMembers members;
  members.emplace_back("features", npy_bytes(table.features));
  members.emplace_back("ids", npy_bytes(table.ids));
  members.emplace_back("labels", npy_bytes(table.labels));
  if (!table.groups.empty()) members.emplace_back("groups", npy_bytes(table.groups));
  if (!table.splits.empty()) members.emplace_back("split", npy_bytes(table.splits));
  if (!table.columns.empty()) members.emplace_back("columns", npy_bytes(table.columns));

  Hasher content;
  for (const auto& [name, bytes] : members) content.add(name + ".npy").add(bytes);
  members.emplace_back(kRecordMember, npy_bytes(Strings{encode_export_record(record, content.digest())}));
  write_npz(path, members);
}

std::optional<ExportRecord> npz_export_record(const fs::path& path) {
  const ZipFile archive(path, "a .npz archive");
  const std::string record = fmt::format("{}.npy", kRecordMember);
  if (!contains(archive.names(), record)) return std::nullopt;

  Hasher content;
  for (const std::string& name : archive.names()) {
    if (name != record) content.add(name).add(archive.read(name));
  }
  return decode_export_record(join(parse_npy(archive.read(record)).texts), content.digest());
}

}  // namespace lupi
