#include "pipeline/data/tables/table_items.h"

#include <unordered_map>

#include "pipeline/phrases.h"

namespace lupi {
namespace {

std::string entry_for_row(const Strings& list, int row) { return list.empty() ? "" : list[row]; }

/// An item for each row; or, with `merge_samples`, one for all the rows whose ids differ only after the #.
std::vector<Item> items_of_rows(const FeatureTable& table, bool merge_samples) {
  std::vector<Item> items;
  std::unordered_map<std::string, std::size_t> with_samples;
  for (int row = 0; row < table.features.rows(); ++row) {
    std::string id = table.by_class ? table.labels[row] : entry_for_row(table.ids, row);
    if (!table.by_class && table.ids.empty()) id = numbered_id(row, table.features.rows());

    std::size_t item = items.size();
    if (merge_samples && is_sample_id(id)) {
      id.erase(id.rfind('#'));
      item = with_samples.try_emplace(id, item).first->second;
    }
    if (item == items.size()) {
      items.push_back(
          {.id = id, .label = entry_for_row(table.labels, row), .group = entry_for_row(table.groups, row)});
    }
    items[item].table_rows.push_back(row);
  }
  return items;
}

/// Whether the recipe's option or an export's record says that rows are samples; nothing if neither says.
std::optional<bool> stated_samples(const FeatureTable& table, TableOptions::Rows rows) {
  if (table.by_class || table.ids.empty()) return false;
  if (rows != TableOptions::Rows::automatic) return rows == TableOptions::Rows::samples;
  return table.record ? std::optional(table.record->has_samples) : std::nullopt;
}

/// The first of an item's rows whose entry is not that of its first row.
std::optional<int> disagreeing_row(const Item& item, const Strings& list) {
  for (const int row : item.table_rows) {
    if (!list.empty() && list[row] != list[item.table_rows[0]]) return row;
  }
  return std::nullopt;
}

void check_samples_agree(const Source& source) {
  const FeatureTable& table = source.table;
  const std::string_view flag = source.spec.role == SourceSpec::Role::main ? "--features" : "--privileged-features";
  for (const auto& [what, list] :
       {std::pair("labels", &table.labels), {"groups", &table.groups}, {"splits", &table.splits}}) {
    for (const Item& item : source.items) {
      const std::optional<int> other = disagreeing_row(item, *list);
      if (!other) continue;
      const int first = item.table_rows[0];
      fail(
          "{}: the rows '{}' and '{}' are samples of one item, '{}', but have different {}, '{}' and '{}'; if each "
          "row is an item, give {} table:rows=items",
          source.spec.path.string(), table.ids[first], table.ids[*other], item.id, what, (*list)[first],
          (*list)[*other], flag);
    }
  }
}

/// Whether an item's rows have one label, and count up from 0 or 01 in numbers of one width.
bool is_numbered_as_exported(const Item& item, const FeatureTable& table) {
  if (item.table_rows.size() == 1) return true;
  Strings numbers;
  for (const int row : item.table_rows) numbers.push_back(table.ids[row].substr(item.id.size() + 1));
  std::ranges::sort(numbers);

  const std::size_t first = numbers[0] == "01" ? 1 : 0;
  for (std::size_t i = 0; i < numbers.size(); ++i) {
    if (numbers[i] != fmt::format("{:0{}}", first + i, numbers[0].size())) return false;
  }
  return !disagreeing_row(item, table.labels);
}

bool merges_rows(const std::vector<Item>& items, const FeatureTable& table) {
  return std::ssize(items) < table.features.rows();
}

void note_merged_rows(Source& source) {
  if (!merges_rows(source.items, source.table)) return;
  const auto several =
      std::ranges::find_if(source.items, [](const Item& item) { return item.table_rows.size() > 1; });
  source.notes.push_back(fmt::format(
      "{} make {}: rows such as '{}' are the samples of one item", counted(source.table.features.rows(), "row"),
      counted(source.items.size(), "item"), source.table.ids[several->table_rows[0]]));
}

}  // namespace

std::string numbered_id(Index row, Index rows) {
  return fmt::format("{:0{}}", row + 1, std::to_string(rows).size());
}

std::string sample_id(const std::string& item, std::size_t sample, std::size_t count) {
  return fmt::format("{}#{:0{}}", item, sample, std::to_string(count).size());
}

bool is_sample_id(std::string_view id) {
  const std::size_t mark = id.find_last_not_of("0123456789");
  return mark != std::string_view::npos && mark > 0 && mark + 1 < id.size() && id[mark] == '#';
}

void make_training_items(Source& source, TableOptions::Rows rows) {
  const std::optional<bool> stated = stated_samples(source.table, rows);
  source.items = items_of_rows(source.table, stated.value_or(true));
  if (!stated && !merges_rows(source.items, source.table)) source.items = items_of_rows(source.table, false);

  check_samples_agree(source);
  note_merged_rows(source);
}

void make_items_to_predict(Source& source, TableOptions::Rows rows) {
  const FeatureTable& table = source.table;
  const std::optional<bool> stated = stated_samples(table, rows);
  source.items = items_of_rows(table, stated.value_or(true));
  if (!stated) {
    // Ids that all share one name, as in ticket#000 to ticket#599, number the rows.
    const bool exported =
        source.items.size() > 1 && merges_rows(source.items, table) &&
        std::ranges::all_of(source.items, [&](const Item& item) { return is_numbered_as_exported(item, table); });
    if (!exported) source.items = items_of_rows(table, false);
  }

  std::ranges::stable_sort(source.items, {}, &Item::id);
  note_merged_rows(source);
}

}  // namespace lupi
