#include "pipeline/sources/source.h"

#include "pipeline/sources/names.h"
#include "pipeline/sources/readers.h"
#include "pipeline/tables/table_source.h"

namespace lupi {
namespace {

std::string default_recipe(Media media) {
  switch (input_kind(media)) {
    case InputKind::table:
      return "table";
    case InputKind::skeleton:
      return "joint-trajectory";
    case InputKind::video:
      return "dinov2-small+hof";
    default:
      return "dinov2-small";
  }
}

bool reads(const Recipe& recipe, InputKind kind) {
  return std::ranges::all_of(recipe, [&](const RecipePart& part) { return part.reads(kind); });
}

void sort_and_check_ids(Source& source) {
  std::ranges::stable_sort(source.items, {}, &Item::id);
  const auto clash = std::ranges::adjacent_find(source.items, {}, &Item::id);
  if (clash == source.items.end()) return;
  const auto place = [](const Item& item) {
    if (!item.table_rows.empty()) return fmt::format("row {}", item.table_rows[0] + 1);
    return item.inputs[0].files.empty() ? std::string("an entry") : item.inputs[0].files[0].string();
  };
  fail("{}: {} and {} have the same id, '{}'; rename or remove one", source.spec.path.string(), place(*clash),
       place(*(clash + 1)), clash->id);
}

}  // namespace

const Strings& media_names() {
  static const Strings names{"images",    "views", "frames",     "videos", "meshes",
                             "skeletons", "boxes", "attributes", "table"};
  return names;
}

Media media_named(std::string_view name) {
  const auto found = std::ranges::find(media_names(), name);
  if (found == media_names().end()) fail_unknown("kind of media", name, media_names());
  return static_cast<Media>(found - media_names().begin());
}

InputKind input_kind(Media media) {
  switch (media) {
    case Media::frames:
    case Media::videos:
      return InputKind::video;
    case Media::meshes:
      return InputKind::mesh;
    case Media::skeletons:
      return InputKind::skeleton;
    case Media::attributes:
    case Media::table:
      return InputKind::table;
    default:
      return InputKind::image;
  }
}

Source scan_source(const SourceSpec& spec, const ScanOptions& options) {
  if (!fs::exists(spec.path)) fail("{} does not exist", spec.path.string());
  Source source{spec};
  const FileType type = fs::is_directory(spec.path) ? FileType::other : file_type(spec.path);
  const bool as_table = !spec.media.empty() && input_kind(media_named(spec.media)) == InputKind::table;
  if (type == FileType::manifest) {
    read_manifest(source);
  } else if (!fs::is_directory(spec.path) && (as_table || (type == FileType::table && spec.media.empty()))) {
    read_table(source);
  } else {
    read_tree(source, options);
  }
  if (source.items.empty()) {
    if (source.skipped.empty())
      fail("{} holds no {}", spec.path.string(),
           spec.media.empty() ? "images, videos, meshes, skeletons or boxes" : spec.media);
    fail("{} holds nothing usable: {}: {}", spec.path.string(), source.skipped[0].path, source.skipped[0].reason);
  }
  sort_and_check_ids(source);
  if (!options.label.empty() && !source.table.by_class) label_by_name(source, options.label);
  group_by_name(source, options.group);
  return source;
}

Recipe choose_recipe(const Source& source, const Recipe& inherited) {
  const InputKind kind = input_kind(source.media);
  if (source.spec.features.empty()) {
    const bool inherits = !inherited.empty() && kind != InputKind::table && reads(inherited, kind);
    return inherits ? inherited : parse_recipe(default_recipe(source.media));
  }
  Recipe recipe = parse_recipe(source.spec.features);
  if (!reads(recipe, kind) || (kind == InputKind::table && recipe.size() > 1)) {
    Strings fitting;
    for (const ExtractorType& type : extractor_types()) {
      if (contains(type.reads, kind)) fitting.push_back(type.name);
    }
    fail<UsageError>("the recipe {} cannot read the {} in {}; use one of {}", source.spec.features,
                     name_of(source.media), source.spec.path.string(), join(fitting));
  }
  if (recipe[0].type->name == "dap" && (!source.table.by_class || source.spec.role == SourceSpec::Role::main)) {
    fail<UsageError>("dap needs a privileged table with a `class` column and one row for each class");
  }
  return recipe;
}

}  // namespace lupi
