#include "extract/media/libraries.h"

#include <vl/generic.h>

#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>

namespace lupi {

void prepare_vision_libraries() {
  cv::setNumThreads(0);
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  ::setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", 0);
}

std::vector<std::pair<std::string, std::string>> vision_library_versions() {
  return {{"opencv", cv::getVersionString()}, {"vlfeat", vl_get_version_string()}};
}

}  // namespace lupi
