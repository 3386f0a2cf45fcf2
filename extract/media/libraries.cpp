#include "extract/media/libraries.h"

extern "C" {
#include <libavutil/avutil.h>
#include <libavutil/log.h>
}

#include <libheif/heif.h>
#include <vl/generic.h>

#include <opencv2/core.hpp>
#include <opencv2/core/utils/logger.hpp>

namespace lupi {

void prepare_vision_libraries() {
  cv::setNumThreads(0);
  cv::utils::logging::setLogLevel(cv::utils::logging::LOG_LEVEL_SILENT);
  av_log_set_level(AV_LOG_QUIET);
  ::setenv("OPENCV_FFMPEG_LOGLEVEL", "-8", 0);  // OpenCV sets the level again when it writes a video.
}

std::vector<std::pair<std::string, std::string>> vision_library_versions() {
  return {{"ffmpeg", av_version_info()},
          {"libheif", heif_get_version()},
          {"opencv", cv::getVersionString()},
          {"vlfeat", vl_get_version_string()}};
}

}  // namespace lupi
