#include "pipeline/report/export.h"

#include <boost/pending/disjoint_sets.hpp>
#include <unordered_map>

#include "pipeline/data/tables/table_items.h"
#include "pipeline/data/ties.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

std::vector<fs::path> paths_read_by(const Experiment& experiment) {
  const ExperimentConfig& config = experiment.config;
  std::vector<fs::path> paths{config.data.main.path, config.data.test, config.data.descriptions,
                              config.trials.splits};
  for (const SourceSpec& spec : config.data.privileged) paths.push_back(spec.path);
  for (const auto& [name, file] : config.methods.scores) paths.push_back(file);
  return paths;
}

bool lies_in_folder(const fs::path& file, const fs::path& folder) {
  if (!fs::is_directory(folder)) return false;
  const fs::path whole = fs::canonical(folder);
  return std::ranges::mismatch(whole, fs::canonical(file)).in1 == whole.end();
}

/// What ties an item to others: its group, its folder, its near-copies and its files' contents.
std::vector<Digest> ties_of_item(const Item& item, int copy_set) {
  std::vector<Digest> ties;
  if (!item.group.empty()) ties.push_back(Hasher().add("group").add(item.group).digest());
  if (!item.folder.empty()) ties.push_back(Hasher().add("folder").add(item.folder).digest());
  if (copy_set != kNoCopies) ties.push_back(Hasher().add("copies").add(copy_set).digest());
  for (const Input& input : item.inputs) {
    if (input.content != Digest()) ties.push_back(input.content);
  }
  return ties;
}

/// The connected sets of the wanted items.
std::map<std::size_t, Indices> tied_sets(const Source& source, const Indices& copy_sets) {
  boost::disjoint_sets_with_storage<> sets(source.items.size());
  std::unordered_map<Digest, int> first_with;
  const Indices wanted = indices_where(std::ssize(source.items), [&](int i) { return source.items[i].wanted; });
  for (const int i : wanted) {
    for (const Digest& tie : ties_of_item(source.items[i], copy_sets[i]))
      sets.union_set(i, first_with.try_emplace(tie, i).first->second);
  }

  std::map<std::size_t, Indices> members;
  for (const int i : wanted) members[sets.find_set(i)].push_back(i);
  return members;
}

/// For each item, the name of its connected set; empty if it has no group and nothing is tied to it.
Strings exported_groups(const Source& source, const Indices& copy_sets) {
  Strings groups(source.items.size());
  for (const auto& [root, members] : tied_sets(source, copy_sets)) {
    const auto grouped = std::ranges::find_if(members, [&](int i) { return !source.items[i].group.empty(); });
    std::string name = grouped != members.end() ? source.items[*grouped].group : "";
    if (name.empty() && members.size() > 1) {
      // Groups tie items across sources, so a name that is made up must not occur in another export.
      const Item& first = source.items[members[0]];
      const Digest content = first.inputs.empty() ? digest_of(source.spec.path.native()) : first.inputs[0].content;
      name = fmt::format("{}@{:.8}", first.id, content.hex());
    }
    for (const int i : members) groups[i] = name;
  }
  return groups;
}

/// Whether the source is a table without ids whose rows are all exported, so that they keep their numbers.
bool keeps_row_numbers(const Source& source, const Strings& ids) {
  if (input_kind(source.media) != InputKind::table || !source.table.ids.empty()) return false;
  for (Index row = 0; row < std::ssize(ids); ++row) {
    if (ids[row] != numbered_id(row, std::ssize(ids))) return false;
  }
  return true;
}

}  // namespace

void check_export(const Experiment& experiment) {
  const fs::path& path = experiment.run.export_file;
  check_export_format(path);
  if (!fs::exists(path)) return;
  if (!fs::is_regular_file(path)) fail("--export {} exists and is no file; choose another name", path.string());

  const bool is_export = is_unedited_export(path);
  for (const fs::path& input : paths_read_by(experiment)) {
    if (!fs::exists(input)) continue;
    if (fs::equivalent(path, input) || (!is_export && lies_in_folder(path, input))) {
      fail("--export {} would overwrite data of {}, which this run reads; choose another name", path.string(),
           input.string());
    }
  }
  if (!is_export && !experiment.run.force) {
    fail(
        "{} exists, and is no earlier export or has been edited; choose another name, or give --force to replace "
        "it",
        path.string());
  }
}

void export_features(const Source& source, const SourceFeatures& extracted, const Indices& copy_sets,
                     const fs::path& path, Observer& observer) {
  const ItemFeatures& features = extracted.items;
  const bool has_samples = std::ranges::any_of(features.rows_of, [](const Indices& own) { return own.size() > 1; });
  const Strings groups = exported_groups(source, copy_sets);

  FeatureTable table;
  Indices rows;
  for (std::size_t i = 0; i < source.items.size(); ++i) {
    const Item& item = source.items[i];
    const Indices& own = features.rows_of[i];
    // An id that ends in #N of itself gets a sample's number too, so that reading takes off the right one.
    const bool numbered = own.size() > 1 || (has_samples && is_sample_id(item.id));
    for (std::size_t sample = 0; sample < own.size(); ++sample) {
      rows.push_back(own[sample]);
      table.ids.push_back(numbered ? sample_id(item.id, sample, own.size()) : item.id);
      table.labels.push_back(item.label);
      table.groups.push_back(groups[i]);
      table.splits.emplace_back(item.test ? "test" : "train");
    }
  }
  table.features = take(features.view.x, rows);
  table.columns = source.table.columns;
  if (std::ranges::all_of(table.groups, &std::string::empty)) table.groups.clear();
  if (!contains(table.splits, "test")) table.splits.clear();

  write_export(path, table,
               {.recipe = extracted.space.origin,
                .layout = features.view.layout,
                .exact_labels = source.exact_labels,
                .has_samples = has_samples,
                .ids_are_rows = keeps_row_numbers(source, table.ids)});
  observer.say("extract: wrote {} x {} features to {}", table.features.rows(), table.features.cols(),
               path.string());
}

}  // namespace lupi
