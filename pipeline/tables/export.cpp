#include "pipeline/tables/export.h"

#include "pipeline/console.h"

namespace lupi {

void check_export(const Experiment& experiment) { check_export_format(experiment.options.text("export")); }

void export_features(const Source& source, const ItemView& features, const fs::path& path) {
  const auto [rows, owners] = features.rows(all_indices(std::ssize(features.rows_of)));
  FeatureTable table{take(features.view.x, rows)};
  for (std::size_t r = 0; r < rows.size(); ++r) {
    const Item& item = source.items[owners[r]];
    const Indices& own = features.rows_of[owners[r]];
    table.ids.push_back(
        own.size() == 1 ? item.id
                        : fmt::format("{}#{:0{}}", item.id, rows[r] - own[0], std::to_string(own.size()).size()));
    table.labels.push_back(item.label);
  }
  write_feature_table(path, table);
  say("extract: wrote {} x {} features to {}", table.features.rows(), table.features.cols(), path.string());
}

}  // namespace lupi
