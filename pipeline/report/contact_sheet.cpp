#include "pipeline/report/contact_sheet.h"

#include "core/parallel.h"
#include "extract/preview.h"
#include "pipeline/phrases.h"
#include "pipeline/report/catalog_text.h"
#include "pipeline/report/html.h"
#include "pipeline/report/markup.h"

namespace lupi {
namespace {

// These keep the page quick to make and to open, however large the sources.
constexpr std::size_t kClassesShown = 30;
constexpr std::size_t kStillsPerClass = 7;
constexpr std::size_t kSequencesPerClass = 2;
constexpr std::size_t kPicturesPerSequence = 4;
constexpr Index kColumnsShown = 8;

/// Some of the items of a class, or of those without one.
struct ClassSample {
  std::string name;
  std::size_t count = 0;  ///< Of the whole class.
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

std::vector<ClassSample> sample_classes(const Catalog& catalog, std::size_t s) {
  const Source& source = catalog.sources[s];
  const bool stills = source.media == Media::images || source.media == Media::boxes || source.media == Media::texts;
  const std::vector<Indices> members = items_by_class(catalog, s);
  Indices shown = spread_over(catalog.classes.size(), kClassesShown);
  shown.push_back(static_cast<int>(catalog.classes.size()));

  std::vector<ClassSample> samples;
  for (const std::size_t c : shown) {
    if (members[c].empty()) continue;
    ClassSample sample{.name = c < catalog.classes.size() ? catalog.classes[c] : "No label",
                       .count = members[c].size()};
    for (const int position : spread_over(members[c].size(), stills ? kStillsPerClass : kSequencesPerClass))
      sample.items.push_back(&source.items[members[c][position]]);
    samples.push_back(std::move(sample));
  }
  return samples;
}

Json caption_values(const Item& item) {
  Strings texts;
  for (const int i : spread_over(item.inputs.size(), kPicturesPerSequence)) texts.push_back(item.inputs[i].text);
  return {{"id", item.id}, {"parts", Json::array()}, {"texts", texts}, {"problem", ""}};
}

/// A row of pictures for each part of the recipe, as far as the item can be read.
Json item_values(const Item& item, const Recipe& recipe) {
  if (item.inputs[0].kind == InputKind::text) return caption_values(item);

  const std::size_t per_input = item.inputs.size() == 1 ? kPicturesPerSequence : 1;
  Json parts = Json::array();
  const std::string problem = problem_of([&] {
    for (const RecipePart& part : recipe) {
      Strings pictures;
      for (const int i : spread_over(item.inputs.size(), kPicturesPerSequence)) {
        for (const std::string& jpeg : preview(part, item.inputs[i], per_input)) pictures.push_back(jpeg_uri(jpeg));
      }
      parts.push_back({{"name", part.type->name}, {"pictures", pictures}});
    }
  });
  return {{"id", item.id}, {"parts", parts}, {"texts", Json::array()}, {"problem", problem}};
}

Json class_values(const std::vector<ClassSample>& samples, const Recipe& recipe) {
  std::vector<Json> classes(samples.size());
  parallel_for(samples.size(), [&](std::size_t c) {
    const ClassSample& sample = samples[c];
    std::vector<Json> items(sample.items.size());
    parallel_for(items.size(), [&](std::size_t i) { items[i] = item_values(*sample.items[i], recipe); });
    classes[c] = {{"name", sample.name}, {"size", counted(sample.count, "item")}, {"items", items}};
  });
  return classes;
}

Json table_values(const std::vector<ClassSample>& samples, const FeatureTable& table) {
  const Index columns = std::min(table.features.cols(), kColumnsShown);
  std::vector<Strings> rows{{"id", "class"}};
  for (Index i = 0; i < columns; ++i)
    rows[0].push_back(table.columns.empty() ? std::to_string(i + 1) : table.columns[i]);

  for (const ClassSample& sample : samples) {
    for (const Item* const item : sample.items) {
      Strings row{item->id, sample.name};
      for (Index i = 0; i < columns; ++i)
        row.push_back(fmt::format("{:.4g}", table.features(item->table_rows[0], i)));
      rows.push_back(std::move(row));
    }
  }
  return {{"rows", rows},
          {"numeric", false},
          {"columns_shown", columns},
          {"features", counted(table.features.cols(), "feature")}};
}

/// The values of templates/contact_sheet.html.
Json sheet_values(const Catalog& catalog) {
  Strings description;
  for (const std::string& line : describe(catalog)) description.emplace_back(trim(line));

  Json sources = Json::array();
  for (std::size_t s = 0; s < catalog.sources.size(); ++s) {
    const Source& source = catalog.sources[s];
    const std::vector<ClassSample> samples = sample_classes(catalog, s);
    const bool is_table = input_kind(source.media) == InputKind::table;
    sources.push_back({{"path", source.spec.path.string()},
                       {"recipe", to_string(source.recipe)},
                       {"table", is_table ? table_values(samples, source.table) : Json()},
                       {"classes", is_table ? Json::array() : class_values(samples, source.recipe)}});
  }

  return {{"description", description},
          {"classes", catalog.classes.size()},
          {"classes_shown", kClassesShown},
          {"sources", sources}};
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
  const std::string page = render_html("contact_sheet", sheet_values(catalog));
  write_file(file, page + signature_of(page));
}

}  // namespace lupi
