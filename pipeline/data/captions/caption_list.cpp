#include "pipeline/data/captions/caption_list.h"

#include <boost/regex.hpp>
#include <set>
#include <unordered_map>

#include "extract/manifest_format.h"
#include "extract/tables/json_lines.h"
#include "extract/tables/metadata.h"
#include "extract/tables/non_features.h"
#include "extract/tables/row_columns.h"
#include "pipeline/data/captions/caption_text.h"
#include "pipeline/data/manifest.h"
#include "pipeline/data/pairing.h"
#include "pipeline/data/parts.h"
#include "pipeline/data/paths.h"
#include "pipeline/data/tables/table_items.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

constexpr std::string_view kHowToUseBoth = "an experiment file can list the file twice, with `media` for each";

/// The entries of a JSON array go on lines of their own, and so become several captions.
std::string csv_of_list(const fs::path& path) {
  const std::string text = decode_captions(read_file(path), path.string());
  return extension_of(path) == ".jsonl" ? csv_of_json_lines(text, path.string(), "\n") : text;
}

/// A list's columns by what they hold. Those that identify a row, or give its class, group or split, are in none.
struct ListColumns {
  Indices ids{};        ///< Those that could name the items, the surest first.
  Indices captions{};   ///< Named `caption`, `caption_2` and so on.
  Indices texts{};      ///< Named `text`, `description` or the like.
  Indices free_text{};  ///< Sentences, under any other name.
  Indices categories{};
  Indices numbers{};
  Indices sizes{};  ///< Numbers that may be about the file alone, such as `width`.
  Indices other_words{};

  bool has_metadata() const { return !categories.empty() || !numbers.empty(); }
};

Indices id_columns_of(const Csv& csv) {
  const std::array reserved{label_column_of(csv), group_column_of(csv)};
  Indices columns;
  const auto add = [&](std::string_view name) {
    for (std::size_t column = 0; column < csv.header().size(); ++column) {
      if (name_key(csv.header()[column]) == name_key(name) && !contains(reserved, column))
        columns.push_back(static_cast<int>(column));
    }
  };
  std::ranges::for_each(kPathColumns, add);
  std::ranges::for_each(std::array{"id", "ids", "id_code", "stem", "name"}, add);
  for (const std::string& name : csv.header()) {
    if (names_identifier(name)) add(name);
  }
  return columns;
}

/// Names and codes have a word or two. Chinese has no spaces, so two of its characters count as a word.
bool holds_sentences(const Strings& cells) {
  constexpr std::size_t kFewestWords = 3;
  constexpr std::size_t kBytesOfWordBeyondAscii = 6;
  std::size_t filled = 0;
  std::size_t words = 0;
  for (const std::string& cell : cells) {
    if (!cell.empty()) ++filled;
    const std::size_t beyond_ascii = std::ranges::count_if(cell, [](unsigned char byte) { return byte >= 0x80; });
    words += std::max(words_of(cell).size(), beyond_ascii / kBytesOfWordBeyondAscii);
  }
  return words >= kFewestWords * filled;
}

/// Where a column belongs; null if it is of no use.
Indices* kind_of_column(const Csv& csv, std::size_t column, ListColumns& columns) {
  static const boost::regex caption_name(R"(captions?[ _.-]?\d*)", boost::regex::icase);
  constexpr std::array kTextNames{"text",     "texts",     "description", "descriptions",
                                  "sentence", "sentences", "prompt"};
  const std::string name = lower(csv.header()[column]);
  if (boost::regex_match(name, caption_name)) return &columns.captions;

  const Strings cells = filled_in_cells(csv, column);
  std::size_t words = 0;
  std::size_t filled = 0;
  for (std::size_t row = 0; row < cells.size(); ++row) {
    if (!cells[row].empty()) ++filled;
    if (!cells[row].empty() && csv.holds_words(row, column)) ++words;
  }

  if (filled == 0 || name.empty() || name == "index" || name.starts_with("unnamed")) return nullptr;
  if (2 * words <= filled) return describes_the_file(name) ? &columns.sizes : &columns.numbers;
  if (contains(kTextNames, name)) return &columns.texts;
  if (!category_values(cells).empty()) return &columns.categories;
  return holds_sentences(cells) ? &columns.free_text : &columns.other_words;
}

ListColumns sort_list_columns(const Csv& csv) {
  ListColumns columns{.ids = id_columns_of(csv)};
  const std::array reserved{label_column_of(csv), group_column_of(csv), split_column_of(csv)};
  for (int column = 0; column < std::ssize(csv.header()); ++column) {
    if (contains(columns.ids, column) || contains(reserved, static_cast<std::size_t>(column))) continue;
    if (Indices* const kind = kind_of_column(csv, column, columns)) kind->push_back(column);
  }
  return columns;
}

std::string quoted_names(const Csv& csv, std::initializer_list<Indices> lists) {
  Strings names;
  for (const Indices& columns : lists) {
    for (const int column : columns) names.push_back("'" + csv.header()[column] + "'");
  }
  return some_of(names);
}

/// Of those that could name the items, the one that names most main items.
std::optional<std::size_t> choose_id_column(const Csv& csv, const Indices& candidates, const Source* main) {
  if (candidates.empty()) return std::nullopt;
  if (main == nullptr) return candidates[0];

  const ItemNames names(*main);
  return std::ranges::max(candidates, {}, [&](int column) {
    return indices_where(static_cast<Index>(csv.rows()), [&](int row) { return names.has(csv.text(row, column)); })
        .size();
  });
}

Indices choose_caption_columns(const Csv& csv, const ListColumns& columns, const fs::path& path) {
  if (!columns.captions.empty()) return columns.captions;
  if (!columns.texts.empty()) return {columns.texts[0]};

  Indices candidates = columns.free_text;
  if (candidates.empty()) {
    candidates = columns.other_words;
    std::ranges::copy(columns.categories, std::back_inserter(candidates));
  }
  if (candidates.size() == 1) return candidates;
  if (candidates.empty())
    fail("{} needs a column named 'caption'; its header is '{:.80}'", path.string(), join(csv.header(), ","));
  fail("{}: the columns {} could each hold the captions; rename the one that does to 'caption'", path.string(),
       quoted_names(csv, {candidates}));
}

void note_caption_columns(Source& source, const Csv& csv, ListColumns columns, const Indices& used) {
  source.notes.push_back("captions are from " + quoted_names(csv, {used}));
  for (Indices* const kind : {&columns.texts, &columns.free_text, &columns.categories})
    std::erase_if(*kind, [&](int column) { return contains(used, column); });

  if (!columns.texts.empty() || !columns.free_text.empty()) {
    source.notes.push_back(
        fmt::format("not used: the text in {}; columns named caption, caption_2 and so on are all read",
                    quoted_names(csv, {columns.texts, columns.free_text})));
  }
  if (columns.has_metadata() || !columns.sizes.empty()) {
    source.notes.push_back(fmt::format("not used: {}; {} table reads them in place of the captions, and {}",
                                       quoted_names(csv, {columns.numbers, columns.categories, columns.sizes}),
                                       source.spec.media_flag(), kHowToUseBoth));
  }
}

/// Whether it is delimited text or JSON Lines, and not so wide that it can only be a table of features.
bool may_list_captions(const fs::path& path) {
  constexpr std::ptrdiff_t kMostSeparators = 200;
  if (!contains(std::array{".csv", ".tsv", ".txt", ".jsonl"}, extension_of(path))) return false;
  if (!contains(std::array{FileType::table, FileType::manifest}, file_type(path))) return false;

  const std::string start = FileHead::read(path).bytes;
  const std::string_view first_line = std::string_view(start).substr(0, start.find_first_of("\r\n"));
  return std::ranges::count_if(first_line, [](char c) { return contains(std::string_view(",;\t"), c); }) <=
         kMostSeparators;
}

bool repeats_ids(const Csv& csv, std::optional<std::size_t> column) {
  std::set<std::string> ids;
  for (std::size_t row = 0; row < csv.rows(); ++row) ids.insert(csv.text(row, column));
  return column && ids.size() < csv.rows();
}

/// A column named `caption` is always meant. Other text gives way to numbers, and without a usual name to
/// categories.
bool prefers_captions(const Csv& csv, const ListColumns& columns, const Source& main) {
  if (!columns.captions.empty()) return !columns.ids.empty() || !columns.has_metadata();
  if (columns.texts.empty() && columns.free_text.empty()) return false;
  if (!columns.has_metadata() || repeats_ids(csv, choose_id_column(csv, columns.ids, &main))) return true;
  return !columns.ids.empty() && !columns.texts.empty() && columns.numbers.empty();
}

ListContent content_of_list(const Manifest& list, const SourceSpec& spec, const Source& main) {
  const Csv& csv = list.csv();
  const ListColumns columns = sort_list_columns(csv);
  if (!columns.captions.empty() && prefers_captions(csv, columns, main)) return {.media = Media::texts};

  const bool has_own_files = lists_files_beyond(list, spec.path, main);
  if (has_own_files && !columns.texts.empty()) {
    fail(
        "{} lists files that are not the main source's, and has the text column {}; say which to read "
        "with {} texts, or images, videos or the like",
        spec.path.string(), quoted_names(csv, {columns.texts}), spec.media_flag());
  }
  if (has_own_files) return {};

  const bool has_text = !columns.captions.empty() || !columns.texts.empty() || !columns.free_text.empty();
  if (!spec.features.empty()) return has_text ? ListContent{.media = Media::texts} : ListContent();
  if (prefers_captions(csv, columns, main)) return {.media = Media::texts};
  const bool sizes_are_offered = !columns.sizes.empty() && !csv.column({"path"});
  if (!columns.has_metadata() && !sizes_are_offered) return {};
  if (!has_text) return {.media = Media::table};
  return {.media = Media::table,
          .note = fmt::format(
              "not used: the text in {}; {} texts reads it as captions in place of the other columns, and {}",
              quoted_names(csv, {columns.captions, columns.texts, columns.free_text}), spec.media_flag(),
              kHowToUseBoth)};
}

}  // namespace

ListContent content_of_paired_list(const SourceSpec& spec, const Source& main) {
  if (!std::ranges::all_of(spec.features, &RecipePart::has_text_side) || !may_list_captions(spec.path)) return {};

  std::optional<Manifest> list;
  const std::string problem = problem_of([&] { list.emplace(csv_of_list(spec.path), spec.path.string()); });
  // Such a file is in another format, such as LIBSVM's, or else its own reader will say what is wrong.
  if (!problem.empty()) return {};
  return content_of_list(*list, spec, main);
}

void read_caption_list(Source& source, const Source* main) {
  const fs::path& path = source.spec.path;
  const Manifest list(csv_of_list(path), path.string());
  const Csv& csv = list.csv();
  if (csv.rows() == 0) fail("{} has a header and no rows", path.string());

  const ListColumns columns = sort_list_columns(csv);
  const std::optional<std::size_t> id_column = choose_id_column(csv, columns.ids, main);
  if (!id_column && main != nullptr) {
    fail("{} needs a column named id, path or file_name, to say whose each caption is; its header is '{:.80}'",
         path.string(), join(csv.header(), ","));
  }
  const Indices caption_columns = choose_caption_columns(csv, columns, path);

  std::vector<Strings> texts;
  for (const int column : caption_columns) texts.push_back(filled_in_cells(csv, column));
  const Strings labels = label_column_of(csv) ? list.labels() : Strings(csv.rows());
  const std::optional<std::size_t> group_column = group_column_of(csv);

  CaptionCollector captions;
  std::unordered_map<std::string, std::size_t> numbers;
  Indices first_rows;
  for (int row = 0; std::cmp_less(row, csv.rows()); ++row) {
    const std::string id =
        id_column ? forward_slashes(csv.text(row, id_column)) : numbered_id(row, static_cast<Index>(csv.rows()));
    if (id.empty()) fail("{}: the id is empty", csv.place(row));
    const auto [entry, is_new] = numbers.try_emplace(id, source.items.size());
    if (is_new) {
      source.items.push_back({.id = id, .label = labels[row], .group = csv.text(row, group_column)});
      first_rows.push_back(row);
    }

    Item& item = source.items[entry->second];
    if (main == nullptr && item.label != labels[row])
      fail("{}: '{}' has the label '{}' here and '{}' above", csv.place(row), id, labels[row], item.label);
    for (const Strings& cells : texts) captions.add(cells[row], item);
  }

  source.media = Media::texts;
  if (main == nullptr && split_column_of(csv)) mark_test_items(source, take(list.split_names(), first_rows));
  note_caption_columns(source, csv, columns, caption_columns);
  captions.finish(source);
}

}  // namespace lupi
