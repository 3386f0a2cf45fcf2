// Where the joints fall in a grid that is centred on the head in each frame (Motiian et al. 2016).

#include "extract/descriptors/skeleton_extractor.h"

namespace lupi {
namespace {

/// Body sizes from the head to the grid's edge. Joints beyond it count in the edge cells.
constexpr float kGridReach = 3;

/// The head's place in a grid that runs from 0 to 2. It is a little off centre, so that joints straight below the
/// head do not change cells with rounding.
constexpr float kHeadInGrid = 1.0001F;

struct JointHistogramOptions {
  int grid = 10;
  int people = 1;

  void declare(OptionTable& table) {
    table.integer(grid, "grid", {.least = 2, .most = 64}, "Cells along each side of the grid");
    declare_people(table, people);
  }
};

/// `offset` from the head is -1 and 1 at the grid's edges.
int grid_cell(float offset, int side) {
  const float position = (offset + kHeadInGrid) / 2 * static_cast<float>(side);
  return static_cast<int>(std::clamp(position, 0.0F, static_cast<float>(side - 1)));
}

std::vector<float> joint_histogram(const std::vector<Track>& people, const JointHistogramOptions& options) {
  const int side = options.grid;
  std::vector<float> counts(static_cast<std::size_t>(side) * side);
  float total = 0;

  for (const Track& track : std::span(people).first(std::min<std::size_t>(options.people, people.size()))) {
    const float size = body_size(track);
    for (const Pose& pose : track) {
      const Pose offsets = (pose.rowwise() - anchor(pose, Joint::head)) / (size * kGridReach);
      for (Index joint = 0; joint < offsets.rows(); ++joint) {
        if (offsets.row(joint).hasNaN()) continue;
        ++counts[grid_cell(offsets(joint, 1), side) * side + grid_cell(offsets(joint, 0), side)];
        ++total;
      }
    }
  }

  for (float& count : counts) count /= total;
  return counts;
}

std::unique_ptr<Extractor> make_joint_histogram(const RecipePart& part, const ExtractorContext& /*context*/) {
  const auto options = parse_options<JointHistogramOptions>(part.options);
  return make_skeleton_extractor(part, FeatureKind::histogram, [options](const std::vector<Track>& people) {
    return joint_histogram(people, options);
  });
}

}  // namespace

extern ExtractorType joint_histogram_type() {
  return {.name = "joint-histogram",
          .help = "Where the joints are, in a grid around the head",
          .version = 2,
          .reads = {InputKind::skeleton},
          .options = declared_options<JointHistogramOptions>() + declared_options<SkeletonOptions>(),
          .make = make_joint_histogram};
}

}  // namespace lupi
