#include "pipeline/data/source.h"

#include "core/json.h"
#include "extract/unicode.h"
#include "pipeline/data/captions/caption_list.h"
#include "pipeline/data/classes.h"
#include "pipeline/data/manifest.h"
#include "pipeline/data/names.h"
#include "pipeline/data/parts.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/readers.h"
#include "pipeline/data/tables/table_source.h"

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
    case InputKind::text:
      return "siglip2-base";
    default:
      return "dinov2-small";
  }
}

bool reads(const Recipe& recipe, InputKind kind) {
  return std::ranges::all_of(recipe, [&](const RecipePart& part) { return part.reads(kind); });
}

std::string place_of_item(const Item& item) {
  if (!item.table_rows.empty()) return fmt::format("row {}", item.table_rows[0] + 1);
  return item.inputs[0].files.empty() ? std::string("an entry") : item.inputs[0].files[0].string();
}

/// Files that differ only in their extension keep it in their ids. They may well be one item saved twice, and so
/// stay on one side of a split.
void tell_namesakes_apart(std::vector<Item>& items) {
  for (auto first = items.begin(); first != items.end();) {
    const std::string id = first->id;
    const auto end = std::find_if(first, items.end(), [&](const Item& item) { return item.id != id; });
    for (Item& item : std::span(first, end)) {
      const bool one_file = item.inputs.size() == 1 && !item.inputs[0].files.empty() && !item.inputs[0].region;
      if (end - first == 1 || !one_file || item.inputs[0].files[0].stem() != stem_of(id)) continue;
      item.id += item.inputs[0].files[0].extension();
      if (item.folder.empty()) item.folder = id;
    }
    first = end;
  }
}

void sort_and_check_ids(Source& source) {
  sort_items(source.items);
  if (std::ranges::adjacent_find(source.items, {}, &Item::id) != source.items.end()) {
    tell_namesakes_apart(source.items);
    sort_items(source.items);
  }

  if (const auto clash = std::ranges::adjacent_find(source.items, {}, &Item::id); clash != source.items.end()) {
    fail("{}: {} and {} have the same id, '{}'; rename or remove one", source.spec.path.string(),
         place_of_item(*clash), place_of_item(*(clash + 1)), clash->id);
  }
  for (const Item& item : source.items) {
    if (!is_utf8(item.id))
      fail("the name of {:?} is not UTF-8; rename it, as `convmv -f latin1 -t utf8` does", place_of_item(item));
  }
}

/// Reads one file as captions, or as metadata about the main items. Returns false if it is neither.
bool read_captions_or_metadata(Source& source, const ScanOptions& options) {
  const SourceSpec& spec = source.spec;
  const Source* const main = spec.role == SourceSpec::Role::paired ? options.main : nullptr;
  ListContent content{.media = spec.media};
  if (!spec.media && main != nullptr) content = content_of_paired_list(spec, *main);
  if (!spec.media && options.trained_on == Media::texts && file_type_by_name(spec.path.native()) == FileType::table)
    content.media = Media::texts;

  if (content.media == Media::table && !spec.media) {
    read_table(source, options);
    if (!content.note.empty() && !source.table.by_class) source.notes.push_back(content.note);
    return true;
  }
  if (content.media != Media::texts) return false;

  const bool is_one_text = main == nullptr && extension_of(spec.path) == ".txt";
  if (is_one_text) {
    read_tree(source, options);
  } else {
    read_caption_list(source, main);
  }
  return true;
}

void read_items(Source& source, const ScanOptions& options) {
  const SourceSpec& spec = source.spec;
  if (fs::is_directory(spec.path)) {
    read_tree(source, options);
    return;
  }
  if (const std::string_view advice = advice_for(spec.path); !advice.empty())
    fail("{}: {}", spec.path.string(), advice);

  if (read_captions_or_metadata(source, options)) return;

  const FileType type = file_type(spec.path);
  const bool as_table = spec.media && input_kind(*spec.media) == InputKind::table;
  const bool unnamed_table = !spec.media && (type == FileType::table || type == FileType::manifest);
  if (type == FileType::manifest && lists_media(spec)) {
    read_manifest(source);
  } else if (as_table || unnamed_table) {
    read_table(source, options);
  } else if (type == FileType::other && !spec.media) {
    if (extension_of(spec.path) == ".json")
      parse_json(read_text(spec.path), spec.path.string());  // Says what is wrong.
    fail("{} is in no format that lupi reads as a source", spec.path.string());
  } else {
    read_tree(source, options);
  }
}

[[noreturn]] void fail_empty(const Source& source) {
  const SourceSpec& spec = source.spec;
  for (const std::vector<Skipped>* const unused : {&source.skipped, &source.strays}) {
    if (unused->empty()) continue;
    fail("{} holds nothing usable: {}: {}", spec.path.string(), unused->front().path, unused->front().reason);
  }
  fail("{} holds no {}", spec.path.string(),
       spec.media ? name_of(*spec.media) : "images, videos, meshes, skeletons, boxes or texts");
}

}  // namespace

std::string input_name(const Input& input, const std::string& id) {
  if (input.files.empty()) return id;
  return input.files.size() > 1 && input.kind != InputKind::mesh ? input.files[0].parent_path() : input.files[0];
}

void sort_items(std::vector<Item>& items) {
  const auto is_row_number = [](const Item& item) {
    return !item.table_rows.empty() && stem_of(item.id).find_first_not_of("0123456789") == std::string_view::npos;
  };
  if (std::ranges::all_of(items, is_row_number)) {
    std::ranges::stable_sort(items, natural_less, &Item::id);
  } else {
    std::ranges::stable_sort(items, {}, &Item::id);
  }
}

Source scan_source(const SourceSpec& spec, const ScanOptions& options) {
  if (!fs::exists(spec.path)) fail("{} does not exist", spec.path.string());
  Source source{spec};
  read_items(source, options);
  if (source.items.empty()) fail_empty(source);

  sort_and_check_ids(source);
  if (!options.label.empty() && !source.table.by_class) label_by_name(source, options.label);
  if (!source.exact_labels) merge_typed_groups(source);
  group_by_name(source, options.group);
  choose_test_items(source);
  return source;
}

Recipe choose_recipe(const Source& source, const Recipe& inherited) {
  const InputKind kind = input_kind(source.media);
  if (source.spec.features.empty()) {
    const bool inherits = !inherited.empty() && kind != InputKind::table && reads(inherited, kind);
    return inherits ? inherited : parse_recipe(default_recipe(source.media));
  }
  const Recipe& recipe = source.spec.features;
  if (!reads(recipe, kind) || (kind == InputKind::table && recipe.size() > 1)) {
    Strings fitting;
    for (const ExtractorType& type : extractor_types()) {
      if (contains(type.reads, kind)) fitting.push_back(type.name);
    }
    fail<UsageError>("the recipe {} cannot read the {} in {}; use one of {}", to_string(recipe),
                     name_of(source.media), source.spec.path.string(), join(fitting));
  }
  if (recipe[0].predicts_attributes() && (!source.table.by_class || source.spec.role == SourceSpec::Role::main)) {
    fail<UsageError>("dap needs a privileged table with a `class` column and one row for each class");
  }
  return recipe;
}

}  // namespace lupi
