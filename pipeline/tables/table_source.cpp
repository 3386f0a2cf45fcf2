#include "pipeline/tables/table_source.h"

#include <boost/regex.hpp>

#include "core/labels.h"
#include "learn/feature_map.h"

namespace lupi {

void read_table(Source& source) {
  FeatureTable& table = source.table = read_feature_table(source.spec.path);
  table.by_class = table.by_class && source.spec.role != SourceSpec::Role::main && source.spec.media != "table";
  source.media = table.by_class || source.spec.media == "attributes" ? Media::attributes : Media::table;
  if (source.spec.features.empty() && rows_are_shares(table.features))
    source.spec.features = "table:kind=histogram";

  table.labels = without_missing_marks(std::move(table.labels));
  static const boost::regex sample_of_item(R"((.+)#\d+)");  // As --export numbers the views of an object.
  const std::size_t digits = std::to_string(table.features.rows()).size();
  for (int row = 0; row < table.features.rows(); ++row) {
    std::string id = table.by_class      ? table.labels[row]
                     : table.ids.empty() ? fmt::format("{:0{}}", row + 1, digits)
                                         : table.ids[row];
    boost::smatch match;
    const bool sample = id.find('#') != std::string::npos && boost::regex_match(id, match, sample_of_item);
    if (sample) id = match.str(1);
    if (!sample || source.items.empty() || source.items.back().id != id) {
      source.items.push_back(
          {id, table.labels.empty() ? "" : table.labels[row], table.groups.empty() ? "" : table.groups[row]});
    }
    source.items.back().table_rows.push_back(row);
  }
}

void append_test_rows(Source& main, Source& test) {
  const Index rows = main.table.features.rows();
  if (test.table.features.cols() != main.table.features.cols()) {
    fail("{} has {} feature columns, and the main source has {}", test.spec.path.string(),
         test.table.features.cols(), main.table.features.cols());
  }
  main.table.features.conservativeResize(rows + test.table.features.rows(), Eigen::NoChange);
  main.table.features.bottomRows(test.table.features.rows()) = test.table.features;
  for (Item& item : test.items) {
    for (int& row : item.table_rows) row += static_cast<int>(rows);
  }
}

}  // namespace lupi
