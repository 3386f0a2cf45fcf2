#include "extract/media/video.h"

#include <opencv2/imgproc.hpp>

#include "core/error.h"
#include "extract/media/display.h"
#include "extract/media/image.h"
#include "extract/media/recording.h"

namespace lupi {
namespace {

int read_frame_files(const Input& input, const RasterVisitor& visit) {
  if (input.interval.seconds) fail("a folder of frames has no frame rate; give start and end as frame numbers");
  const auto count = static_cast<double>(input.files.size());
  const int first = static_cast<int>(std::clamp(input.interval.start, 1.0, count + 1));
  const int last = static_cast<int>(input.interval.end > 0 ? std::min(input.interval.end, count) : count);
  for (int number = first; number <= last; ++number) {
    visit([&] {
      const fs::path& file = input.files[number - 1];
      try {
        return decode_raster(read_file(file));
      } catch (const Error& error) {
        fail("frame {}: {}", file.filename().string(), error.what());
      }
    });
  }
  return last - first + 1;
}

/// The parts of a long recording come in order, and each goes on from where the last one left `open`.
int read_rasters(const Input& input, std::unique_ptr<Recording>& open, const RasterVisitor& visit) {
  if (input.frame_files) return read_frame_files(input, visit);
  const fs::path& path = input.files[0];
  if (input.interval.whole()) return Recording(path).read(input.interval, visit);

  const InputFile readable(path);
  if (!open || !open->is_before(path, input.interval)) open = std::make_unique<Recording>(path);
  return open->read(input.interval, visit);
}

}  // namespace

void read_frames(const Input& input, const std::function<void(const std::function<cv::Mat()>&)>& visit,
                 const RangeRule& range) {
  thread_local std::unique_ptr<Recording> open_for_frames;
  thread_local std::unique_ptr<Recording> open_for_survey;

  const auto pass = [&](const RasterVisitor& survey) { read_rasters(input, open_for_survey, survey); };
  Display display(range, pass, /*is_clip=*/true);
  const int count = read_rasters(input, open_for_frames, [&](const LazyRaster& decode) {
    visit([&] {
      const Raster raster = decode();
      cv::Mat bgr;
      cv::cvtColor(oriented(display.rgb(raster), raster.orientation), bgr, cv::COLOR_RGB2BGR);
      return bgr;
    });
  });
  if (count <= 0) fail("no frame can be decoded{}", input.interval.whole() ? "" : " between start and end");
}

}  // namespace lupi
