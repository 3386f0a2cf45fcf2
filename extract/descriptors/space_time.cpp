#include "extract/descriptors/space_time.h"

#include <deque>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "extract/descriptors/encoder.h"
#include "extract/descriptors/types.h"
#include "extract/media/flow.h"
#include "extract/media/image.h"
#include "extract/media/video.h"

namespace lupi {
namespace {

constexpr int kDirections = 8;
constexpr int kTile = 4;  // Votes are gathered in tiles of this many pixels a side, and cells are made of tiles.
constexpr int kTimeCells = 3;
constexpr float kLeastFlow = 0.2F;  // Pixels a frame.

// The values kept for each tile.
constexpr int kGradientBins = 0;
constexpr int kFlowBins = kDirections;
constexpr int kStillBin = kFlowBins + kDirections;
constexpr int kTileValues = kStillBin + 1;
using TileValues = Eigen::Array<float, 1, kTileValues>;

/// The votes of the few frames that make one cell in time.
class Slab {
 public:
  explicit Slab(cv::Size frame)
      : across_(frame.width / kTile),
        down_(frame.height / kTile),
        tiles_(Features::Zero((down_ + 1L) * (across_ + 1), kTileValues)) {}

  /// Each vector votes its length for the two directions nearest to it. Shorter ones than `least` vote for
  /// stillness.
  void vote(const cv::Mat& x, const cv::Mat& y, int first_bin, float least) {
    cv::Mat1f lengths;
    cv::Mat1f angles;
    cv::cartToPolar(x, y, lengths, angles);
    for (int row = 0; row < down_ * kTile; ++row) {
      for (int column = 0; column < across_ * kTile; ++column) {
        float* const tile = &tiles_(index(row / kTile + 1, column / kTile + 1), 0);
        const float length = lengths(row, column);
        if (length < least) {
          tile[kStillBin] += least;
          continue;
        }
        const float turn = angles(row, column) * (kDirections / 2.0F / std::numbers::pi_v<float>);
        const auto bin = static_cast<unsigned>(turn);
        const float upper = length * (turn - static_cast<float>(bin));
        tile[first_bin + bin % kDirections] += length - upper;
        tile[first_bin + (bin + 1) % kDirections] += upper;
      }
    }
  }

  /// Sums `side` x `side` tiles into the cell that starts at each tile.
  Features cells(int side) const {
    Features rows = Features::Zero(tiles_.rows(), kTileValues);
    Features sums = rows;
    for (Index i = 1; i <= side; ++i) rows.topRows(rows.rows() - i) += tiles_.bottomRows(rows.rows() - i);
    for (int i = 1; i <= std::min(side, down_); ++i) {
      const Index count = rows.rows() - index(i, 0);
      sums.topRows(count) += rows.bottomRows(count);
    }
    return sums;
  }

  int across() const { return across_; }
  int down() const { return down_; }
  Index index(int row, int column) const { return row * (across_ + 1L) + column; }

 private:
  int across_;
  int down_;
  Features tiles_;
};

class SpaceTime final : public LocalDescriptor {
 public:
  SpaceTime(const Options& options, bool of_flow)
      : first_bin_(of_flow ? kFlowBins : kGradientBins),
        bins_(of_flow ? kDirections + 1 : kDirections),
        flow_(options.text("flow")),
        size_(options.integer("size")),
        cell_(options.integer("cell")),
        frames_(options.integer("length")),
        scales_(options.integer("scales")),
        range_text_(options.text("range")),
        range_(parse_options<RangeRule>(options)) {
    if (cell_ % kTile != 0) fail<UsageError>("cell is '{}', but must be a multiple of {}", cell_, kTile);
    if (2 * cell_ > size_) {
      fail<UsageError>("size={} is too small for cell={}", size_, cell_);
    }
  }

  Index width() const override { return 4L * kTimeCells * bins_; }
  std::string pass() const override {
    return fmt::format("space-time {} {} {} {} {} {}", flow_, size_, cell_, frames_, scales_, range_text_);
  }

  void describe(const Input& input, std::span<const Request> requests) const override {
    const bool with_gradients =
        std::ranges::any_of(requests, [](const Request& one) { return of(one).first_bin_ == kGradientBins; });
    OpticalFlow flow(flow_);
    cv::Mat previous;
    std::unique_ptr<Slab> slab;
    int frames_in_slab = 0;
    Window window;
    bool emitted = false;

    const auto add_step = [&](const cv::Mat& from, const cv::Mat& to) {
      if (frames_in_slab++ == 0) slab = std::make_unique<Slab>(from.size());
      std::array<cv::Mat, 2> field;
      cv::split(flow(from, to), field.data());
      slab->vote(field[0], field[1], kFlowBins, kLeastFlow);
      if (!with_gradients) return;
      cv::Sobel(from, field[0], CV_32F, 1, 0, 1);
      cv::Sobel(from, field[1], CV_32F, 0, 1, 1);
      slab->vote(field[0], field[1], kGradientBins, 0);
    };
    const auto close_slab = [&] {
      frames_in_slab = 0;
      if (window.size() == kTimeCells) window.pop_front();
      auto& scales = window.emplace_back();
      for (int scale = 0; scale < scales_; ++scale) scales.push_back(slab->cells(cell_tiles(scale)));
      if (window.size() == kTimeCells) emitted = emit(*slab, window, true, requests) || emitted;
    };

    const auto add_frame = [&](const std::function<cv::Mat()>& decode) {
      cv::Mat grey;
      cv::cvtColor(decode(), grey, cv::COLOR_BGR2GRAY);
      grey = resized(grey, previous.empty() ? working_size(grey.size(), size_) : previous.size());
      if (!previous.empty()) add_step(previous, grey);
      if (frames_in_slab == frames_) close_slab();
      previous = grey;
    };
    read_frames(input, add_frame, range_);

    // A clip shorter than a block repeats its last cell, and one without motion is described everywhere.
    if (!slab) add_step(previous, previous);
    while (window.size() < kTimeCells) close_slab();
    if (!emitted) emit(*slab, window, false, requests);
    for (const Request& request : requests) request.second->end_sample();
  }

 private:
  using Window = std::deque<std::vector<Features>>;  ///< The cells of the last slabs, at each scale.

  static const SpaceTime& of(const Request& request) { return dynamic_cast<const SpaceTime&>(*request.first); }
  int cell_tiles(int scale) const { return cell_ / kTile * (1 + scale); }

  bool emit(const Slab& grid, const Window& window, bool only_moving, std::span<const Request> requests) const {
    bool any = false;
    for (int scale = 0; scale < scales_; ++scale) {
      const int side = cell_tiles(scale);
      const int stride = cell_tiles(0);  // The same at every scale, so that each has about as many blocks.
      const std::array<Index, 4> corners{0, side, grid.index(side, 0), grid.index(side, side)};
      const auto for_cells = [&](Index block, const auto& visit) {
        for (const auto& scales : window) {
          for (const Index corner : corners) visit(Eigen::Map<const TileValues>(&scales[scale](block + corner, 0)));
        }
      };
      std::vector<Index> blocks;
      std::vector<float> centres;
      for (int row = 0; row + 2 * side <= grid.down(); row += stride) {
        for (int column = 0; column + 2 * side <= grid.across(); column += stride) {
          TileValues total = TileValues::Zero();
          for_cells(grid.index(row, column), [&](const auto& cell) { total += cell; });
          if (only_moving && total.segment<kDirections>(kFlowBins).sum() <= total[kStillBin]) continue;
          blocks.push_back(grid.index(row, column));
          centres.push_back(static_cast<float>(column + side) / static_cast<float>(grid.across()));
          centres.push_back(static_cast<float>(row + side) / static_cast<float>(grid.down()));
        }
      }
      if (blocks.empty()) continue;
      any = true;
      for (const Request& request : requests) {
        const SpaceTime& kind = of(request);
        Features descriptors(std::ssize(blocks), kind.width());
        for (Index i = 0; i < descriptors.rows(); ++i) {
          float* to = &descriptors(i, 0);
          for_cells(blocks[i],
                    [&](const auto& cell) { to = std::copy_n(cell.data() + kind.first_bin_, kind.bins_, to); });
          descriptors.row(i) = (descriptors.row(i) / (descriptors.row(i).sum() + 1e-6F)).cwiseSqrt();
        }
        request.second->add(descriptors, Eigen::Map<const Features>(centres.data(), descriptors.rows(), 2));
      }
    }
    return any;
  }

  int first_bin_;
  int bins_;
  std::string flow_;
  int size_;
  int cell_;
  int frames_;
  int scales_;
  std::string range_text_;
  RangeRule range_;
};

ExtractorType space_time_type(std::string name, std::string help) {
  const OptionList own{flow_option(),
                       Option::integer("size", "120", 32, 1080, "Frames are scaled to this shorter side"),
                       Option::integer("cell", "8", 4, 64, "Pixels in a cell's side, at the first scale"),
                       Option::integer("length", "3", 1, 32, "Frames in a cell"),
                       Option::integer("scales", "3", 1, 4, "Scales; each adds the first cell size")};
  return {.name = std::move(name),
          .help = std::move(help),
          .version = 2,
          .reads = {InputKind::video},
          .options = encoding_options(3) + own + declared_options<RangeRule>(),
          .make_descriptor = make_space_time};
}

}  // namespace

std::unique_ptr<LocalDescriptor> make_space_time(const RecipePart& part) {
  return std::make_unique<SpaceTime>(part.options, part.type->name == "hof");
}

ExtractorType hog_type() { return space_time_type("hog", "A bag of space-time words of oriented gradients"); }
ExtractorType hof_type() { return space_time_type("hof", "A bag of space-time words of optical flow"); }

}  // namespace lupi
