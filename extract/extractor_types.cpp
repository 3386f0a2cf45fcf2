// The registry of extractors. Each is defined in a file of its own, and listed here alone.

#include "extract/recipe.h"
#include "extract/registry.h"

namespace lupi {

const std::vector<ExtractorType>& extractor_types() {
  static const std::vector<ExtractorType> types = [] {
    std::vector<ExtractorType> all = LUPI_ENTRY(std::vector<ExtractorType>, network_types);
    all.push_back(LUPI_ENTRY(ExtractorType, dsift_type));
    all.push_back(LUPI_ENTRY(ExtractorType, hog_type));
    all.push_back(LUPI_ENTRY(ExtractorType, hof_type));
    all.push_back(LUPI_ENTRY(ExtractorType, joint_trajectory_type));
    all.push_back(LUPI_ENTRY(ExtractorType, joint_histogram_type));
    all.push_back(LUPI_ENTRY(ExtractorType, pose_pair_type));
    all.push_back(LUPI_ENTRY(ExtractorType, table_type));
    all.push_back(LUPI_ENTRY(ExtractorType, dap_type));
    return all;
  }();
  return types;
}

}  // namespace lupi
