#include "pipeline/data/manifest.h"

#include <boost/regex.hpp>
#include <set>

#include "core/labels.h"
#include "extract/manifest_format.h"
#include "extract/tables/json_lines.h"
#include "extract/tables/row_columns.h"
#include "pipeline/data/intervals.h"
#include "pipeline/data/listed_paths.h"
#include "pipeline/data/pairing.h"
#include "pipeline/data/parts.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/readers.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// Lists of files often carry a number or two about each. With many more, they are tables of features.
constexpr std::size_t kMostMeasurementsInManifest = 2;
constexpr std::size_t kFewestMeasurementsInTable = 16;

/// How many rows are looked at to learn what a column holds.
constexpr std::size_t kRowsSampled = 20;

/// A listed file, or the frames or views in a listed folder.
std::vector<fs::path> listed_files(const fs::path& path, std::vector<Skipped>& skipped) {
  std::error_code ignored;
  if (!fs::is_directory(path, ignored)) return {path};
  std::vector<fs::path> files;
  for (const std::string& file : walk(path, skipped)) {
    if (file_type_by_name(file) == FileType::image || extension_of(file) == ".json") files.push_back(path / file);
  }
  return files;
}

Media listed_media(const SourceSpec& spec, const fs::path& first, bool in_folder) {
  if (spec.media) return *spec.media;
  switch (file_type_by_name(first.native())) {
    case FileType::video:
      return Media::videos;
    case FileType::mesh:
      return Media::meshes;
    case FileType::skeleton:
    case FileType::table:
      return Media::skeletons;
    default:
      return in_folder ? Media::frames : Media::images;
  }
}

std::vector<Input> listed_inputs(Media media, const std::vector<fs::path>& files, bool in_folder,
                                 Interval interval) {
  std::vector<Input> inputs;
  if (input_kind(media) == InputKind::image) {
    for (const fs::path& file : files) inputs.push_back(make_input(media, {file}));
    return inputs;
  }
  inputs.push_back(make_input(media == Media::videos && in_folder ? Media::frames : media, files));
  inputs[0].interval = interval;
  return inputs;
}

std::string listed_id(const std::string& listed, const Interval& interval) {
  const std::string id = listed.ends_with('/') ? listed.substr(0, listed.size() - 1) : id_of(listed);
  return interval.whole() ? id : fmt::format("{}@{}-{}", id, interval.start, interval.end);
}

Strings first_paths(const Manifest& manifest) {
  Strings paths;
  for (std::size_t row = 0; row < std::min(manifest.csv().rows(), kRowsSampled); ++row)
    paths.push_back(manifest.path(row));
  return paths;
}

/// Beside the list itself: a table of features often lies above the folder of the pictures that it describes.
bool any_listed_file_exists(const Manifest& manifest, const fs::path& file) {
  ListedPaths paths(file);
  return std::ranges::any_of(first_paths(manifest),
                             [&](const std::string& path) { return paths.find(path).has_value(); });
}

}  // namespace

Manifest::Manifest(const fs::path& path) : Manifest(read_as_csv(path), path.string()) {}

Manifest::Manifest(std::string csv, std::string source_name)
    : csv_(std::move(csv), std::move(source_name)), label_column_(label_column_of(csv_)) {
  for (const std::string_view name : kPathColumns) {
    if (!path_column_) path_column_ = csv_.column({name});
  }
  if (!path_column_ && csv_.header().size() == 2) path_column_ = csv_.column({"id", "id_code"});
}

std::string Manifest::path(std::size_t row) const { return forward_slashes(csv_.text(row, path_column_)); }

Strings Manifest::cells(std::optional<std::size_t> column) const {
  Strings all;
  for (std::size_t row = 0; column && row < csv_.rows(); ++row) all.push_back(csv_.text(row, column));
  return all;
}

Strings Manifest::labels() const {
  if (label_column_) return without_missing_marks(cells(label_column_));

  const Indices columns = one_hot_columns();
  Strings labels;
  for (std::size_t row = 0; !columns.empty() && row < csv_.rows(); ++row) {
    Strings marked;
    for (const int column : columns) {
      // Roboflow has a column for the pictures without a class.
      const std::string& name = csv_.header()[column];
      if (csv_.number(row, column) == 1 && !is_unlabelled_name(name)) marked.push_back(name);
    }
    labels.push_back(join(marked, ";"));
  }
  return labels;
}

Strings Manifest::groups() const { return cells(group_column_of(csv_)); }

Strings Manifest::split_names() const {
  const auto column = split_column_of(csv_);
  Strings names;
  for (std::size_t row = 0; column && row < csv_.rows(); ++row) names.push_back(split_name(csv_, row, *column));
  return names;
}

Indices Manifest::numeric_columns() const {
  return indices_where(std::ssize(csv_.header()), [&](std::size_t column) {
    if (column == path_column_ || column == label_column_) return false;
    if (describes_the_file(csv_.header()[column])) return false;
    return problem_of([&] {
             for (std::size_t row = 0; row < std::min(csv_.rows(), kRowsSampled); ++row)
               csv_.finite_number(row, column);
           })
        .empty();
  });
}

Indices Manifest::one_hot_columns() const {
  Indices columns = numeric_columns();
  for (std::size_t row = 0; row < csv_.rows(); ++row) {
    for (const int column : columns) {
      const std::optional<double> value = to_number(csv_.text(row, column));
      if (value != 0 && value != 1) return {};
    }
  }
  return columns.size() > 1 ? columns : Indices();
}

Strings Manifest::measurements() const { return take(csv_.header(), numeric_columns()); }

bool describes_the_file(const std::string& column) {
  static const boost::regex about_the_file(
      R"(|unnamed.*|index|(.*[ _])?(id|width|height|size|fold|split|valid|group|subject|patient|fps|duration|frames))"
      R"(|(start|end|stop|time)([ _].*)?)",
      boost::regex::icase);
  return boost::regex_match(column.substr(0, 100), about_the_file);
}

bool lists_files_beyond(const Manifest& manifest, const fs::path& file, const Source& main) {
  const auto is_named = [&](std::string_view name) { return manifest.csv().column({name}).has_value(); };
  if (std::ranges::none_of(kPathColumns, is_named)) return false;

  ListedPaths paths(file);
  const Strings listed = first_paths(manifest);
  // It is in doubt which folder is meant where several have these names, as those of pictures and their masks do.
  if (!problem_of([&] { paths.choose_folder_of(listed); }).empty()) return false;

  std::set<fs::path> main_folders;
  for (const Item& item : main.items) {
    for (const Input& input : item.inputs) {
      if (!input.files.empty()) main_folders.insert(input.files[0].parent_path());
    }
  }

  const ItemNames main_names(main);
  std::size_t found = 0;
  for (const std::string& name : listed) {
    const std::optional<fs::path> path = paths.find(name);
    if (!path) continue;
    ++found;
    const fs::path folder = fs::is_directory(*path) ? *path : path->parent_path();
    const auto is_that_folder = [&](const fs::path& own) {
      std::error_code missing;
      return fs::equivalent(own, folder, missing);
    };
    if (std::ranges::any_of(main_folders, is_that_folder) && main_names.has(name)) return false;
  }
  return found > 0;
}

bool lists_media(const SourceSpec& spec) {
  if (spec.media) return input_kind(*spec.media) != InputKind::table;
  if (!spec.features.empty()) return !spec.features[0].reads(InputKind::table);

  const Manifest manifest(spec.path);
  if (!manifest.has_paths()) return false;
  const Strings measurements = manifest.measurements();
  if (measurements.empty()) return true;

  const bool few = measurements.size() <= kMostMeasurementsInManifest;
  const bool named_path = manifest.csv().column({"path"}).has_value();
  if (!any_listed_file_exists(manifest, spec.path)) return few && named_path;
  // Beside pictures, the numbers about each are what a twin has to offer.
  if (spec.role == SourceSpec::Role::paired && !named_path) return false;
  if (few || spec.path.filename() == "_classes.csv") return true;
  if (measurements.size() >= kFewestMeasurementsInTable) return false;
  fail(
      "{} lists files and has numbers about each ({}); give {} table to learn from the numbers, or {} {} from the "
      "files",
      spec.path.string(), some_of(measurements), spec.media_flag(), spec.media_flag(),
      name_of(listed_media(spec, manifest.path(0), false)));
}

void read_manifest(Source& source) {
  const Manifest manifest(source.spec.path);
  const Csv& csv = manifest.csv();
  if (!manifest.has_paths()) csv.required_column("path");
  if (csv.rows() == 0) fail("{} has a header and no rows", source.spec.path.string());
  const auto id_column = csv.column({"id"});
  const IntervalColumns intervals(csv);
  const Strings labels = manifest.labels();
  const Strings groups = manifest.groups();
  const Strings split_names = manifest.split_names();

  ListedPaths paths(source.spec.path);
  paths.choose_folder_of(first_paths(manifest));
  Indices rows;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const std::string listed = manifest.path(row);
    if (listed.empty()) fail("{}: the path is empty", csv.place(row));
    const fs::path path = paths.find(listed).value_or((source.spec.path.parent_path() / listed).lexically_normal());
    const std::vector<fs::path> files = listed_files(path, source.skipped);
    if (files.empty()) {
      source.skipped.emplace_back(path, "the folder holds no frames");
      continue;
    }
    const bool in_folder = files[0] != path;
    if (source.items.empty()) source.media = listed_media(source.spec, files[0], in_folder);
    if (source.media == Media::boxes) fail<UsageError>("a manifest cannot list boxes");

    const bool has_time = input_kind(source.media) != InputKind::image;
    const Interval interval = has_time ? intervals.at(row) : Interval();
    Item item{.id = csv.text(row, id_column),
              .label = labels.empty() ? "" : labels[row],
              .group = groups.empty() ? "" : groups[row],
              .inputs = listed_inputs(source.media, files, in_folder, interval)};
    if (item.id.empty()) item.id = listed_id(listed, interval);
    if (!interval.whole() && item.group.empty()) item.folder = listed;  // Parts of one recording stay together.
    source.items.push_back(std::move(item));
    rows.push_back(static_cast<int>(row));
  }

  if (!split_names.empty()) mark_test_items(source, take(split_names, rows));
  if (labels.empty()) {
    source.obstacle = fmt::format(
        "none of its columns ({}) is named label, class or category; rename the one that holds the classes",
        some_of(csv.header()));
  }
}

}  // namespace lupi
