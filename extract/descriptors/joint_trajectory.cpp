// Joints relative to the pelvis, in body sizes and less the first frame, at evenly spaced instants; then each
// coordinate's standard deviation, and the distance that it travels.

#include "extract/descriptors/skeleton_extractor.h"

namespace lupi {
namespace {

constexpr Index kPoseCoordinates = Pose::SizeAtCompileTime;

/// The distance is measured over this many steps: few enough that jitter adds little.
constexpr Index kDistanceSteps = 24;
/// Distances are several times the other values, and are divided by this so that they do not outweigh them.
constexpr float kDistanceDivisor = 3;

struct TrajectoryOptions {
  int instants = 12;
  int people = 1;

  void declare(OptionTable& table) {
    table.integer(instants, "instants", {.least = 1, .most = 256}, "Instants that a clip is resampled to");
    declare_people(table, people);
  }
};

/// The path at `count` evenly spaced times from `first` to `last`, which are fractions of its duration.
Features resampled(const Features& path, Index count, float first, float last) {
  const Eigen::VectorXf times = Eigen::VectorXf::LinSpaced(count, first, last) * (path.rows() - 1);
  Features samples(count, path.cols());
  for (Index i = 0; i < count; ++i) {
    const auto before = static_cast<Index>(times[i]);
    const Index after = std::min(before + 1, path.rows() - 1);
    const float weight = times[i] - static_cast<float>(before);
    samples.row(i) = (1 - weight) * path.row(before) + weight * path.row(after);
  }
  return samples;
}

/// A row for each frame, with 0 for a joint that is never seen.
Features relative_path(const Track& track) {
  const float size = body_size(track);
  Features path(track.size(), kPoseCoordinates);
  for (Index t = 0; t < path.rows(); ++t) {
    const Pose relative = (track[t].rowwise() - anchor(track[t], Joint::pelvis)) / size;
    path.row(t) = relative.reshaped<Eigen::RowMajor>().transpose();
  }
  path = path.array().isNaN().select(0, path);

  // A still keeps its pose, or nothing would be left of it.
  if (path.rows() > 1) path.rowwise() -= path.row(0).eval();
  return path;
}

/// A row for each instant, one of deviations and one of distances.
Features trajectory_summary(const Track& track, Index instants) {
  const Features path = relative_path(track);
  Features summary(instants + 2, kPoseCoordinates);

  // The instants are many rows, so together they get the weight of one.
  const float spacing = 1 / static_cast<float>(instants + 1);
  summary.topRows(instants) = resampled(path, instants, spacing, 1 - spacing) / std::sqrt(instants);

  summary.row(instants) =
      (path.rowwise() - path.colwise().mean()).array().square().colwise().mean().sqrt().matrix();

  const Features stops = resampled(path, kDistanceSteps + 1, 0, 1);
  summary.row(instants + 1) =
      (stops.bottomRows(kDistanceSteps) - stops.topRows(kDistanceSteps)).cwiseAbs().colwise().sum() /
      kDistanceDivisor;
  return summary;
}

std::vector<float> joint_trajectory(const std::vector<Track>& people, const TrajectoryOptions& options) {
  std::vector<float> values;
  for (int person = 0; person < options.people; ++person) {
    Features summary = Features::Zero(options.instants + 2, kPoseCoordinates);  // For somebody who is absent.
    if (person < std::ssize(people)) summary = trajectory_summary(people[person], options.instants);
    values.insert(values.end(), summary.data(), summary.data() + summary.size());
  }
  return values;
}

std::unique_ptr<Extractor> make_joint_trajectory(const RecipePart& part, const ExtractorContext& /*context*/) {
  const auto options = parse_options<TrajectoryOptions>(part.options);
  return make_skeleton_extractor(part, FeatureKind::embedding, [options](const std::vector<Track>& people) {
    return joint_trajectory(people, options);
  });
}

}  // namespace

extern ExtractorType joint_trajectory_type() {
  return {.name = "joint-trajectory",
          .help = "How the joints move, relative to the pelvis",
          .version = 2,
          .reads = {InputKind::skeleton},
          .options = declared_options<TrajectoryOptions>() + declared_options<SkeletonOptions>(),
          .make = make_joint_trajectory};
}

}  // namespace lupi
