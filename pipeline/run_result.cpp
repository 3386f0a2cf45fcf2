#include "pipeline/run_result.h"

namespace lupi {

std::vector<Skipped> RunResult::skipped() const {
  std::vector<Skipped> all;
  for (const SourceFeatures& source : features) all.insert(all.end(), source.skipped.begin(), source.skipped.end());
  for (const Source& source : catalog.sources) all.insert(all.end(), source.strays.begin(), source.strays.end());
  return all;
}

std::size_t RunResult::total(std::size_t SourceFeatures::* count) const {
  std::size_t sum = teacher.pictures ? (*teacher.pictures).*count : 0;
  for (const SourceFeatures& source : features) sum += source.*count;
  return sum;
}

}  // namespace lupi
