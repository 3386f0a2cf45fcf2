#include "pipeline/report/contact_sheet.h"

#include "core/parallel.h"
#include "extract/preview.h"
#include "pipeline/phrases.h"
#include "pipeline/report/catalog_text.h"
#include "pipeline/report/markup.h"

namespace lupi {
namespace {

// These keep the page quick to make and to open, however large the sources.
constexpr std::size_t kClassesShown = 30;
constexpr std::size_t kStillsPerClass = 7;
constexpr std::size_t kSequencesPerClass = 2;
constexpr std::size_t kPicturesPerSequence = 4;
constexpr Index kColumnsShown = 8;

constexpr std::string_view kSheetStyle = R"(
body{font:15px/1.5 system-ui,sans-serif;color:#222;background:#fff;max-width:1120px;margin:2em auto;padding:0 1em}
h1{font-size:1.4em;margin:0}h2{font-size:1.15em;margin:1.8em 0 .2em}h3{font-size:1em;margin:1em 0 .3em}
h2,h3,li{overflow-wrap:anywhere}h3 span{font-weight:400;color:#666}.scroll{overflow-x:auto}
figure{display:inline-block;vertical-align:top;margin:0 12px 8px 0;font-size:12px;min-width:130px}
figcaption{width:0;min-width:100%;overflow-wrap:anywhere}.problem{color:#b33c00}
img{border:1px solid #ccc;margin:0 2px 2px 0;vertical-align:top}
table{border-collapse:collapse;font-size:14px}td,th{padding:.15em .7em;border-bottom:1px solid #e4e4e4;text-align:left}
)";

/// Some of the items of a class, or of those without one.
struct Shelf {
  std::string name;
  std::size_t count = 0;
  std::vector<const Item*> items{};
};

/// A twin stands under the class of its main item.
std::vector<Indices> items_by_class(const Catalog& catalog, std::size_t s) {
  const Source& source = catalog.sources[s];
  const bool paired = !catalog.twins_of[s].empty();
  const Source& labelled = paired ? catalog.main() : source;
  const Indices labels = catalog.labels_of(labelled);
  std::vector<Indices> members(catalog.classes.size() + 1);
  for (int i = 0; i < std::ssize(labels); ++i) {
    if (!labelled.items[i].wanted || (paired && catalog.twins_of[s][i].empty())) continue;
    Indices& own = labels[i] == kUnlabelled ? members.back() : members[labels[i]];
    own.push_back(paired ? catalog.twins_of[s][i][0] : i);
  }
  return members;
}

std::vector<Shelf> shelves_of(const Catalog& catalog, std::size_t s) {
  const Source& source = catalog.sources[s];
  const bool stills = source.media == Media::images || source.media == Media::boxes;
  const std::vector<Indices> members = items_by_class(catalog, s);
  Indices shown = spread_over(catalog.classes.size(), kClassesShown);
  shown.push_back(static_cast<int>(catalog.classes.size()));

  std::vector<Shelf> shelves;
  for (const std::size_t c : shown) {
    if (members[c].empty()) continue;
    Shelf shelf{.name = c < catalog.classes.size() ? catalog.classes[c] : "No label", .count = members[c].size()};
    for (const int position : spread_over(members[c].size(), stills ? kStillsPerClass : kSequencesPerClass))
      shelf.items.push_back(&source.items[members[c][position]]);
    shelves.push_back(std::move(shelf));
  }
  return shelves;
}

/// A row of pictures for each part of the recipe.
std::string item_figure(const Item& item, const Recipe& recipe) {
  const std::size_t per_input = item.inputs.size() == 1 ? kPicturesPerSequence : 1;
  std::string rows;
  const std::string problem = problem_of([&] {
    for (const RecipePart& part : recipe) {
      std::string row;
      for (const int i : spread_over(item.inputs.size(), kPicturesPerSequence)) {
        for (const std::string& jpeg : preview(part, item.inputs[i], per_input))
          row += fmt::format(R"(<img alt="" title="{}" src="{}">)", part.type->name, jpeg_uri(jpeg));
      }
      rows += fmt::format("<div>{}</div>", row);
    }
  });

  const std::string why =
      problem.empty() ? "" : fmt::format(R"(<br><span class="problem">{}</span>)", escape_html(problem));
  return fmt::format("<figure>{}<figcaption>{}{}</figcaption></figure>\n", rows, escape_html(item.id), why);
}

std::string picture_shelves(const std::vector<Shelf>& shelves, const Recipe& recipe) {
  std::vector<const Item*> items;
  for (const Shelf& shelf : shelves) items.insert(items.end(), shelf.items.begin(), shelf.items.end());
  Strings figures(items.size());
  parallel_for(items.size(), [&](std::size_t i) { figures[i] = item_figure(*items[i], recipe); });

  std::string html;
  auto figure = figures.begin();
  for (const Shelf& shelf : shelves) {
    html += fmt::format("<h3>{} <span>{}</span></h3>\n", escape_html(shelf.name), counted(shelf.count, "item"));
    for (std::size_t i = 0; i < shelf.items.size(); ++i, ++figure) html += *figure;
  }
  return html;
}

std::string table_shelves(const std::vector<Shelf>& shelves, const FeatureTable& table) {
  const Index columns = std::min(table.features.cols(), kColumnsShown);
  std::vector<Strings> rows{{"id", "class"}};
  for (Index i = 0; i < columns; ++i)
    rows[0].push_back(table.columns.empty() ? std::to_string(i + 1) : table.columns[i]);
  for (const Shelf& shelf : shelves) {
    for (const Item* const item : shelf.items) {
      Strings row{item->id, shelf.name};
      for (Index i = 0; i < columns; ++i)
        row.push_back(fmt::format("{:.4g}", table.features(item->table_rows[0], i)));
      rows.push_back(std::move(row));
    }
  }
  return fmt::format("<p>The first {} of {}.</p>\n{}", columns, counted(table.features.cols(), "feature"),
                     html_table(rows, false));
}

std::string contact_sheet(const Catalog& catalog) {
  std::string page = fmt::format(
      "<!doctype html>\n<html lang=\"en\"><head><meta charset=\"utf-8\"><meta name=\"viewport\" "
      "content=\"width=device-width\"><title>lupi contact sheet</title><style>{}</style></head><body>\n"
      "<h1>What lupi sees</h1>\n<p>Some items of each class, as the extractor gets them: cropped for a network, "
      "and in "
      "grey for a bag of words. A skeleton's left side is blue.</p>\n<ul>",
      kSheetStyle);
  for (const std::string& line : describe(catalog)) page += fmt::format("<li>{}</li>\n", escape_html(trim(line)));
  if (catalog.classes.size() > kClassesShown)
    page += fmt::format("<li>{} of the {} classes are shown; --classes chooses others</li>\n", kClassesShown,
                        catalog.classes.size());
  page += "</ul>\n";

  for (std::size_t s = 0; s < catalog.sources.size(); ++s) {
    const Source& source = catalog.sources[s];
    const std::vector<Shelf> shelves = shelves_of(catalog, s);
    page += fmt::format("<h2>{}: {}</h2>\n", escape_html(source.spec.path.string()),
                        escape_html(to_string(source.recipe)));
    page += input_kind(source.media) == InputKind::table ? table_shelves(shelves, source.table)
                                                         : picture_shelves(shelves, source.recipe);
  }
  return page + "</body></html>\n";
}

/// Ends a page, so that a later scan can tell it from a file that the user has written or edited.
std::string signature_of(std::string_view page) { return fmt::format("<!-- lupi {} -->\n", digest_of(page).hex()); }

bool is_signed(std::string_view page) {
  const std::size_t signature = page.rfind("<!-- lupi ");
  return signature != std::string_view::npos && page.substr(signature) == signature_of(page.substr(0, signature));
}

}  // namespace

void write_contact_sheet(const Catalog& catalog, const fs::path& file) {
  if (fs::exists(fs::symlink_status(file)) && !is_signed(read_file(file)))
    fail("{} is not as lupi wrote it, and would be overwritten; move it, or choose another folder with -o",
         file.string());
  const std::string page = contact_sheet(catalog);
  write_file(file, page + signature_of(page));
}

}  // namespace lupi
