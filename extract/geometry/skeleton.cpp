#include "extract/geometry/skeleton.h"

#include "core/error.h"

namespace lupi {
namespace {

/// The torso length that the known bones imply. Without any, how far the joints reach from their centroid.
float pose_size(const Pose& pose) {
  float seen = 0;
  float typical = 0;
  for (const Bone& bone : kBones) {
    const float length = (pose.row(bone.from) - pose.row(bone.to)).norm();
    if (std::isnan(length)) continue;
    seen += length;
    typical += bone.length;
  }
  if (seen > 0) return seen / typical;

  const Pose offsets = pose.rowwise() - centroid(pose);
  return offsets.array().isNaN().select(0, offsets).cwiseAbs().maxCoeff();
}

Index known_joints(const Pose& pose) { return Joint::count - pose.col(0).array().isNaN().count(); }

/// Linear between sightings of a joint, and constant before the first and after the last.
void fill_gaps(Track& track) {
  for (Index joint = 0; joint < Joint::kMeasured; ++joint) {
    const Indices seen = indices_where(std::ssize(track), [&](int t) { return !track[t].row(joint).hasNaN(); });
    for (int t = 0; t < std::ssize(track) && !seen.empty(); ++t) {
      const auto next = std::ranges::lower_bound(seen, t);
      const int after = next == seen.end() ? seen.back() : *next;
      const int before = next == seen.begin() || after == t ? after : *(next - 1);
      const float weight =
          after == before ? 0 : static_cast<float>(t - before) / static_cast<float>(after - before);
      track[t].row(joint) = (1 - weight) * track[before].row(joint) + weight * track[after].row(joint);
    }
  }
  for (Pose& pose : track) derive_joints(pose);
}

struct Person {
  Track track;
  Eigen::RowVector3f last_seen;
  double prominence = 0;
};

/// For each pose, the person whom it continues, or -1. The closest pairs are joined first.
Indices match_people(const std::vector<Pose>& poses, const std::vector<Person>& people) {
  std::vector<std::tuple<float, int, int>> pairs;
  for (int i = 0; i < std::ssize(poses); ++i) {
    for (int p = 0; p < std::ssize(people); ++p)
      pairs.emplace_back((centroid(poses[i]) - people[p].last_seen).norm(), i, p);
  }
  std::ranges::sort(pairs);

  Indices matches(poses.size(), -1);
  for (const auto& [distance, pose, person] : pairs) {
    if (matches[pose] < 0 && !contains(matches, person)) matches[pose] = person;
  }
  return matches;
}

/// Everybody who is ever seen, with an unknown pose in each frame that lacks them.
std::vector<Person> follow_people(const Frames& frames) {
  std::vector<Person> people;
  for (std::size_t t = 0; t < frames.size(); ++t) {
    std::vector<Pose> poses = frames[t];
    std::erase_if(poses, [](const Pose& pose) { return known_joints(pose) == 0; });
    if (poses.size() > kMostPeople) fail("more than the limit of {} people in a frame", kMostPeople);

    const Indices matches = match_people(poses, people);
    for (std::size_t i = 0; i < poses.size(); ++i) {
      const bool is_new = matches[i] < 0;
      if (is_new) people.emplace_back(Track(frames.size(), unknown_pose()));

      Person& person = is_new ? people.back() : people[matches[i]];
      person.track[t] = poses[i];
      person.last_seen = centroid(poses[i]);
      person.prominence += pose_size(poses[i]) * static_cast<double>(known_joints(poses[i]));
    }
  }
  return people;
}

}  // namespace

void derive_joints(Pose& pose) {
  pose.row(Joint::neck) = (pose.row(Joint::left_shoulder) + pose.row(Joint::right_shoulder)) / 2;
  pose.row(Joint::pelvis) = (pose.row(Joint::left_hip) + pose.row(Joint::right_hip)) / 2;
}

Eigen::RowVector3f centroid(const Pose& pose) {
  return pose.array().isNaN().select(0, pose).colwise().sum() / static_cast<float>(known_joints(pose));
}

Eigen::RowVector3f anchor(const Pose& pose, Joint::Name joint) {
  return pose.row(joint).hasNaN() ? centroid(pose) : pose.row(joint);
}

float body_size(const Track& track) {
  std::vector<float> sizes(track.size());
  std::ranges::transform(track, sizes.begin(), pose_size);
  const auto middle = sizes.begin() + std::ssize(sizes) / 2;
  std::ranges::nth_element(sizes, middle);
  return *middle;
}

std::vector<Track> track_people(const Frames& frames) {
  std::vector<Person> people = follow_people(frames);
  std::ranges::stable_sort(people, std::greater<>(), &Person::prominence);

  // The time before anyone is seen, and after, is no part of the action.
  const auto occupied = [](const std::vector<Pose>& poses) {
    return std::ranges::any_of(poses, [](const Pose& pose) { return known_joints(pose) > 0; });
  };
  const auto first = std::ranges::find_if(frames, occupied) - frames.begin();
  const auto end = frames.rend() - std::ranges::find_if(frames.rbegin(), frames.rend(), occupied);

  std::vector<Track> tracks;
  for (Person& person : people) {
    person.track = Track(person.track.begin() + first, person.track.begin() + end);
    fill_gaps(person.track);
    if (body_size(person.track) > 0) tracks.push_back(std::move(person.track));
  }
  if (tracks.empty()) fail("no person with two known joints");
  return tracks;
}

}  // namespace lupi
