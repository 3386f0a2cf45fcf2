#include <numbers>

#include "extract/descriptors/types.h"
#include "extract/geometry/skeleton.h"

namespace lupi {
namespace {

using Values = std::vector<float>;
using Point = Eigen::RowVector3f;

/// The path at `count` evenly spaced times from `first` to `last`, which are shares of its duration.
Features resampled(const Features& path, Index count, float first, float last) {
  Features samples(count, path.cols());
  const Eigen::VectorXf times = Eigen::VectorXf::LinSpaced(count, first, last) * (path.rows() - 1);
  for (Index i = 0; i < count; ++i) {
    const auto before = static_cast<Index>(times[i]);
    const float share = times[i] - static_cast<float>(before);
    samples.row(i) = (1 - share) * path.row(before) + share * path.row(std::min(before + 1, path.rows() - 1));
  }
  return samples;
}

/// Joints relative to the pelvis, in body sizes and less the first frame, at evenly spaced instants; then each
/// coordinate's spread, and the distance that it travels. A still keeps its pose, or nothing would be left of it.
Values joint_trajectory(const std::vector<Track>& people, const Options& options) {
  constexpr Index kSteps = 24;  // Few enough that jitter adds little distance.
  const Index instants = options.integer("instants");
  const float step = 1 / static_cast<float>(instants + 1);
  Values values;
  for (int person = 0; person < options.integer("people"); ++person) {
    Features summary = Features::Zero(instants + 2, Pose::SizeAtCompileTime);
    if (person < std::ssize(people)) {
      const Track& track = people[person];
      Features path(track.size(), Pose::SizeAtCompileTime);
      const float size = body_size(track);
      for (Index t = 0; t < path.rows(); ++t) {
        const Pose relative = (track[t].rowwise() - anchor(track[t], Joint::pelvis)) / size;
        path.row(t) = relative.reshaped<Eigen::RowMajor>().transpose();
      }
      path = path.array().isNaN().select(0, path);
      if (path.rows() > 1) path.rowwise() -= path.row(0).eval();
      const Features steps = resampled(path, kSteps + 1, 0, 1);
      // The instants are many rows, so together they get the weight of one.
      summary << resampled(path, instants, step, 1 - step) / std::sqrt(instants),
          (path.rowwise() - path.colwise().mean()).array().square().colwise().mean().sqrt().matrix(),
          (steps.bottomRows(kSteps) - steps.topRows(kSteps)).cwiseAbs().colwise().sum() / 3;
    }
    values.insert(values.end(), summary.data(), summary.data() + summary.size());
  }
  return values;
}

/// Where the joints fall in a grid that is centred on the head in each frame (Motiian et al. 2016).
Values joint_histogram(const std::vector<Track>& people, const Options& options) {
  constexpr float kReach =
      3;  // Body sizes from the head to the grid's edge; joints beyond count in the edge cells.
  const int side = options.integer("grid");
  Values counts(static_cast<std::size_t>(side) * side);
  float total = 0;
  for (int person = 0; person < std::min<Index>(options.integer("people"), std::ssize(people)); ++person) {
    const float size = body_size(people[person]);
    for (const Pose& pose : people[person]) {
      const Pose relative = (pose.rowwise() - anchor(pose, Joint::head)) / (size * kReach);
      for (Index joint = 0; joint < relative.rows(); ++joint) {
        if (relative.row(joint).hasNaN()) continue;
        // The small shift keeps joints straight below the head from changing cells with rounding.
        const auto cell = [&](int axis) {
          const float position = (relative(joint, axis) + 1.0001F) / 2 * static_cast<float>(side);
          return static_cast<int>(std::clamp(position, 0.0F, static_cast<float>(side - 1)));
        };
        ++counts[cell(1) * side + cell(0)];
        ++total;
      }
    }
  }
  for (float& count : counts) count /= total;
  return counts;
}

constexpr int kAngleBins = 12;

/// A soft histogram of one angle; empty if the angle is unknown.
void append_angle(Values& values, float angle) {
  for (int bin = 0; bin < kAngleBins; ++bin) {
    const float gap = std::remainder(angle / (2 * std::numbers::pi_v<float>)*kAngleBins - static_cast<float>(bin),
                                     float{kAngleBins});
    values.push_back(std::isnan(gap) ? 0 : std::exp(-gap * gap));
  }
}

float direction(const Point& from, const Point& to) { return std::atan2(to.y() - from.y(), to.x() - from.x()); }

void append_closeness(Values& values, const Point& from, const Point& to, float reach) {
  const float distance = (from - to).head<2>().norm() / reach;
  values.push_back(std::isnan(distance) ? 0 : std::exp(-distance * distance));
}

void append_limb_angles(Values& values, const Pose& pose) {
  const auto limb_direction = [&](const Bone& bone) { return direction(pose.row(bone.from), pose.row(bone.to)); };
  for (const Bone& bone : kBones) {
    const auto* const parent = std::ranges::find(kBones, bone.from, &Bone::to);
    const Bone& base = parent != kBones.end() ? *parent : kBones[0];
    append_angle(values, limb_direction(bone) - (&base == &bone ? 0 : limb_direction(base)));
  }
}

/// Two people in a still, the left one first, after Antol, Zitnick and Parikh 2014. A clip gives its middle frame.
Values pose_pair(const std::vector<Track>& people, const Options& /*options*/) {
  std::array<Pose, 2> poses{unknown_pose(), unknown_pose()};
  float unit = 0;  // From the head to the centroid.
  const std::size_t count = std::min<std::size_t>(2, people.size());
  for (std::size_t i = 0; i < count; ++i) {
    poses[i] = people[i][people[i].size() / 2];
    const float length = (poses[i].row(Joint::head) - centroid(poses[i])).head<2>().norm();
    unit += (length > 0 ? length : body_size(people[i])) / static_cast<float>(count);
  }
  if (centroid(poses[1]).x() < centroid(poses[0]).x()) std::swap(poses[0], poses[1]);

  Values values;
  for (const Pose& pose : poses) {
    append_limb_angles(values, pose);
    for (const Joint::Name tip : {Joint::left_wrist, Joint::right_wrist, Joint::left_elbow, Joint::right_elbow,
                                  Joint::left_knee, Joint::right_knee, Joint::left_ankle, Joint::right_ankle}) {
      for (const Pose& other : poses) {
        for (Index joint = 0; joint < other.rows(); ++joint) {
          if (&other != &pose || joint != tip) append_closeness(values, pose.row(tip), other.row(joint), unit / 2);
        }
        for (const float along : {0.25F, 0.5F, 0.75F}) {
          const Point torso = along * other.row(Joint::neck) + (1 - along) * other.row(Joint::pelvis);
          append_closeness(values, pose.row(tip), torso, unit / 2);
        }
      }
    }
  }
  append_angle(values, direction(centroid(poses[0]), centroid(poses[1])));
  for (const float reach : {1.0F, 2.0F, 4.0F})
    append_closeness(values, centroid(poses[0]), centroid(poses[1]), reach * unit);
  return values;
}

using Describe = Values (*)(const std::vector<Track>&, const Options&);

class SkeletonFeatures final : public Extractor {
 public:
  SkeletonFeatures(RecipePart part, Describe describe, FeatureKind kind)
      : part_(std::move(part)), describe_(describe), kind_(kind) {}

  std::string identity() const override { return part_.identity(InputKind::skeleton); }
  std::size_t batch_size() const override { return 16; }

  Block block() const override {
    const Pose any = Eigen::Vector<float, Joint::count>::LinSpaced(0, 1).replicate<1, 3>();
    return {kind_, std::ssize(describe_({{any}}, part_.options))};
  }

  std::vector<Outcome> extract(std::span<const Job> jobs) const override {
    std::vector<Outcome> outcomes(jobs.size());
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      outcomes[i].problem = problem_of([&] {
        const Values values = describe_(track_people(read_skeleton(*jobs[i].input, part_.options)), part_.options);
        outcomes[i].rows = Eigen::Map<const Features>(values.data(), 1, std::ssize(values));
      });
    }
    return outcomes;
  }

 private:
  RecipePart part_;
  Describe describe_;
  FeatureKind kind_;
};

template <Describe describe, FeatureKind kind>
ExtractorType skeleton_type(std::string name, std::string help, const OptionList& own) {
  return {std::move(name),
          std::move(help),
          2,
          {InputKind::skeleton},
          own + skeleton_options(),
          [](const RecipePart& part, const ExtractorContext&) -> std::unique_ptr<Extractor> {
            return std::make_unique<SkeletonFeatures>(part, describe, kind);
          }};
}

Option people_option() {
  return Option::integer("people", "1", 1, 8, "How many people to describe, the most prominent first");
}

}  // namespace

ExtractorType joint_trajectory_type() {
  return skeleton_type<joint_trajectory, FeatureKind::embedding>(
      "joint-trajectory", "How the joints move, relative to the pelvis",
      {Option::integer("instants", "12", 1, 256, "Instants that a clip is resampled to"), people_option()});
}

ExtractorType joint_histogram_type() {
  return skeleton_type<joint_histogram, FeatureKind::histogram>(
      "joint-histogram", "Where the joints are, in a grid around the head",
      {Option::integer("grid", "10", 2, 64, "Cells along each side of the grid"), people_option()});
}

ExtractorType pose_pair_type() {
  return skeleton_type<pose_pair, FeatureKind::coordinates>(
      "pose-pair", "Limb angles and contacts of two people in a still", {});
}

}  // namespace lupi
