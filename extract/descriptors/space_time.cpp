// HOG and HOF over space-time blocks of 2 x 2 x 3 cells, sampled densely where there is motion (Laptev et al.
// 2008).
//
// Pixels vote into tiles, tiles add up to cells, and cells are joined into blocks. A descriptor runs over time,
// then rows, then columns, then bins. Bin k is centred on the direction 45 k degrees clockwise from the x axis, as
// seen on screen; HOF has a ninth bin for no motion. The descriptor is the square root of its L1-normalised votes.

#include <deque>
#include <numbers>
#include <opencv2/imgproc.hpp>

#include "extract/descriptors/encoder.h"
#include "extract/descriptors/local_descriptor.h"
#include "extract/media/flow.h"
#include "extract/media/image.h"
#include "extract/media/video.h"

namespace lupi {
namespace {

constexpr int kDirections = 8;
constexpr int kTile = 4;  // Pixels in a tile's side.
constexpr int kTimeCells = 3;
constexpr int kCellsInBlock = 2 * 2 * kTimeCells;
constexpr float kLeastFlow = 0.2F;   // Pixels a frame. Anything slower counts as no motion.
constexpr float kVoteFloor = 1e-6F;  // Keeps a block without votes from being divided by zero.

// The values kept for each tile.
constexpr int kGradientBins = 0;
constexpr int kFlowBins = kDirections;
constexpr int kStillBin = kFlowBins + kDirections;
constexpr int kTileValues = kStillBin + 1;
using TileValues = Eigen::Array<float, 1, kTileValues>;

/// The run of a tile's values that a descriptor is made of.
struct BinRange {
  int first = 0;
  int count = 0;
};
constexpr BinRange kHogBins{.first = kGradientBins, .count = kDirections};
constexpr BinRange kHofBins{.first = kFlowBins, .count = kDirections + 1};

struct SpaceTimeOptions {
  FlowMethod flow = FlowMethod::dis;
  int shorter_side = 120;
  int cell = 8;
  int frames_in_cell = 3;
  int scales = 3;
  RangeRule range{};

  void declare(OptionTable& table) {
    table.choice(flow, "flow", {"dis", "farneback"}, "The optical flow method");
    table.integer(shorter_side, "size", {.least = 32, .most = 1080}, "Frames are scaled to this shorter side");
    table.integer(cell, "cell", {.least = kTile, .most = 64}, "Pixels in a cell's side, at the first scale");
    table.integer(frames_in_cell, "length", {.least = 1, .most = 32}, "Frames in a cell");
    table.integer(scales, "scales", {.least = 1, .most = 4}, "Scales; each adds the first cell size");
    range.declare(table);
  }

  int tiles_in_cell_side(int scale) const { return cell / kTile * (1 + scale); }
};

/// The votes of the few frames that make one cell in time. It has a row for each tile, after a margin of one empty
/// tile along the top and the left.
class Slab {
 public:
  explicit Slab(cv::Size frame)
      : across_(frame.width / kTile),
        down_(frame.height / kTile),
        tiles_(Features::Zero((down_ + 1L) * (across_ + 1), kTileValues)) {}

  /// Each vector votes its length for the two directions nearest to it. Shorter ones than `least` vote for
  /// stillness.
  void vote(const cv::Mat& x, const cv::Mat& y, int first_bin, float least) {
    constexpr float kBinsPerRadian = kDirections / 2.0F / std::numbers::pi_v<float>;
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

        const float position = angles(row, column) * kBinsPerRadian;
        const auto bin = static_cast<unsigned>(position);
        const float upper_vote = length * (position - static_cast<float>(bin));
        tile[first_bin + bin % kDirections] += length - upper_vote;
        tile[first_bin + (bin + 1) % kDirections] += upper_vote;
      }
    }
  }

  /// Sums `side` x `side` tiles into the cell that starts at each tile: first along the rows, then down them.
  Features cells(int side) const {
    Features row_sums = Features::Zero(tiles_.rows(), kTileValues);
    for (Index shift = 1; shift <= side; ++shift) {
      const Index count = tiles_.rows() - shift;
      row_sums.topRows(count) += tiles_.bottomRows(count);
    }

    Features sums = Features::Zero(tiles_.rows(), kTileValues);
    for (int shift = 1; shift <= std::min(side, down_); ++shift) {
      const Index count = tiles_.rows() - index(shift, 0);
      sums.topRows(count) += row_sums.bottomRows(count);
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

/// Which bins are wanted, and where their descriptors go.
struct BlockOutput {
  BinRange bins;
  DescriptorSink* sink = nullptr;
};

/// Takes a clip frame by frame, and describes its blocks as soon as they are complete.
class ClipDescriber {
 public:
  ClipDescriber(const SpaceTimeOptions& options, std::vector<BlockOutput> outputs)
      : options_(options), outputs_(std::move(outputs)), flow_(options.flow) {}

  void add_frame(const cv::Mat& bgr) {
    cv::Mat grey;
    cv::cvtColor(bgr, grey, cv::COLOR_BGR2GRAY);
    grey = resized(grey, previous_.empty() ? working_size(grey.size(), options_.shorter_side) : previous_.size());

    if (!previous_.empty()) add_step(previous_, grey);
    if (steps_in_slab_ == options_.frames_in_cell) close_slab();
    previous_ = grey;
  }

  /// A clip shorter than a block repeats its last cell, and one without motion is described everywhere.
  void finish() {
    if (!slab_) add_step(previous_, previous_);
    while (window_.size() < kTimeCells) close_slab();
    if (!described_any_) describe_window(Blocks::all);

    for (const BlockOutput& output : outputs_) output.sink->end_sample();
  }

 private:
  enum class Blocks { moving, all };
  using BlockCells = std::array<const float*, kCellsInBlock>;  ///< Each points at a cell's kTileValues values.

  bool wants_gradients() const {
    return std::ranges::any_of(outputs_, [](const BlockOutput& one) { return one.bins.first == kGradientBins; });
  }

  /// The flow is needed even for HOG, to find where there is motion.
  void add_step(const cv::Mat& from, const cv::Mat& to) {
    if (steps_in_slab_ == 0) slab_.emplace(from.size());
    ++steps_in_slab_;

    std::array<cv::Mat, 2> field;
    cv::split(flow_(from, to), field.data());
    slab_->vote(field[0], field[1], kFlowBins, kLeastFlow);
    if (!wants_gradients()) return;

    cv::Sobel(from, field[0], CV_32F, /*dx=*/1, /*dy=*/0, /*ksize=*/1);
    cv::Sobel(from, field[1], CV_32F, /*dx=*/0, /*dy=*/1, /*ksize=*/1);
    slab_->vote(field[0], field[1], kGradientBins, /*least=*/0);
  }

  void close_slab() {
    steps_in_slab_ = 0;
    std::vector<Features> by_scale(options_.scales);
    for (int scale = 0; scale < options_.scales; ++scale) {
      by_scale[scale] = slab_->cells(options_.tiles_in_cell_side(scale));
    }

    if (window_.size() == kTimeCells) window_.pop_front();
    window_.push_back(std::move(by_scale));
    if (window_.size() == kTimeCells) describe_window(Blocks::moving);
  }

  /// The cells of the block that starts at this tile, in the descriptor's order.
  BlockCells block_at(int scale, int row, int column) const {
    const int side = options_.tiles_in_cell_side(scale);
    const std::array corners{slab_->index(row, column), slab_->index(row, column + side),
                             slab_->index(row + side, column), slab_->index(row + side, column + side)};
    BlockCells cells{};
    for (std::size_t time = 0; time < kTimeCells; ++time) {
      for (std::size_t i = 0; i < corners.size(); ++i) {
        cells[time * corners.size() + i] = &window_[time][scale](corners[i], 0);
      }
    }
    return cells;
  }

  static bool is_moving(const BlockCells& block) {
    TileValues total = TileValues::Zero();
    for (const float* const cell : block) total += Eigen::Map<const TileValues>(cell);
    return total.segment<kDirections>(kFlowBins).sum() > total[kStillBin];
  }

  static Features descriptors_of(const std::vector<BlockCells>& blocks, BinRange bins) {
    Features descriptors(std::ssize(blocks), Index{kCellsInBlock} * bins.count);
    for (Index i = 0; i < descriptors.rows(); ++i) {
      for (Index cell = 0; cell < kCellsInBlock; ++cell) {
        std::copy_n(blocks[i][cell] + bins.first, bins.count, &descriptors(i, cell * bins.count));
      }
      descriptors.row(i) = (descriptors.row(i) / (descriptors.row(i).sum() + kVoteFloor)).cwiseSqrt();
    }
    return descriptors;
  }

  void describe_scale(int scale, Blocks wanted) {
    const int side = options_.tiles_in_cell_side(scale);
    const int stride = options_.tiles_in_cell_side(0);  // At every scale, so that each has about as many blocks.

    std::vector<BlockCells> blocks;
    std::vector<float> centres;
    for (int row = 0; row + 2 * side <= slab_->down(); row += stride) {
      for (int column = 0; column + 2 * side <= slab_->across(); column += stride) {
        const BlockCells block = block_at(scale, row, column);
        if (wanted == Blocks::moving && !is_moving(block)) continue;
        blocks.push_back(block);
        centres.push_back(static_cast<float>(column + side) / static_cast<float>(slab_->across()));
        centres.push_back(static_cast<float>(row + side) / static_cast<float>(slab_->down()));
      }
    }
    if (blocks.empty()) return;

    described_any_ = true;
    const Features positions = Eigen::Map<const Features>(centres.data(), std::ssize(blocks), 2);
    for (const BlockOutput& output : outputs_) output.sink->add(descriptors_of(blocks, output.bins), positions);
  }

  void describe_window(Blocks wanted) {
    for (int scale = 0; scale < options_.scales; ++scale) describe_scale(scale, wanted);
  }

  const SpaceTimeOptions& options_;
  std::vector<BlockOutput> outputs_;
  OpticalFlow flow_;

  cv::Mat previous_;
  std::optional<Slab> slab_;  ///< The one being filled; once that is closed, still that one until the next step.
  int steps_in_slab_ = 0;
  std::deque<std::vector<Features>> window_;  ///< The cells of the last kTimeCells slabs, at each scale.
  bool described_any_ = false;
};

class SpaceTime final : public LocalDescriptor {
 public:
  SpaceTime(SpaceTimeOptions options, BinRange bins) : options_(std::move(options)), bins_(bins) {
    if (options_.cell % kTile != 0)
      fail<UsageError>("cell is '{}', but must be a multiple of {}", options_.cell, kTile);
    if (2 * options_.cell > options_.shorter_side) {
      fail<UsageError>("size={} is too small for cell={}", options_.shorter_side, options_.cell);
    }
    pass_ = "space-time " + spell_options(options_).to_string();
  }

  Index width() const override { return Index{kCellsInBlock} * bins_.count; }
  std::string pass() const override { return pass_; }

  void describe(const Input& input, std::span<const Request> requests) const override {
    std::vector<BlockOutput> outputs;
    for (const Request& request : requests) {
      outputs.push_back({.bins = dynamic_cast<const SpaceTime&>(*request.descriptor).bins_, .sink = request.sink});
    }

    ClipDescriber clip(options_, std::move(outputs));
    read_frames(input, [&](const std::function<cv::Mat()>& decode) { clip.add_frame(decode()); }, options_.range);
    clip.finish();
  }

 private:
  SpaceTimeOptions options_;
  BinRange bins_;
  std::string pass_;
};

template <BinRange bins>
std::unique_ptr<LocalDescriptor> make_space_time(const RecipePart& part) {
  return std::make_unique<SpaceTime>(parse_options<SpaceTimeOptions>(part.options), bins);
}

template <BinRange bins>
ExtractorType space_time_type(const std::string& name, const std::string& help) {
  return {.name = name,
          .help = help,
          .version = 2,
          .reads = {InputKind::video},
          .options = declared_options(EncodingOptions{.pyramid_levels = 3}) + declared_options<SpaceTimeOptions>(),
          .make_descriptor = make_space_time<bins>};
}

}  // namespace

extern ExtractorType hog_type() {
  return space_time_type<kHogBins>("hog", "A bag of space-time words of oriented gradients");
}
extern ExtractorType hof_type() {
  return space_time_type<kHofBins>("hof", "A bag of space-time words of optical flow");
}

}  // namespace lupi
