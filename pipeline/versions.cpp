#include "pipeline/versions.h"

#include <fmt/format.h>

#include "core/matrix.h"
#include "extract/media/libraries.h"

namespace lupi {

std::vector<std::pair<std::string, std::string>> versions() {
  const std::string eigen = fmt::format("{}.{}.{}", EIGEN_MAJOR_VERSION, EIGEN_MINOR_VERSION, EIGEN_PATCH_VERSION);
  auto all = vision_library_versions();
  all.insert(all.begin(), {{"lupi", LUPI_VERSION}, {"libtorch", LUPI_TORCH_VERSION}, {"eigen", eigen}});
  return all;
}

}  // namespace lupi
