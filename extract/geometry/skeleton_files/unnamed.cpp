// Numbers without names. What they are follows from their count, and from which reading gives a human body.

#include <fmt/ranges.h>

#include <cfloat>
#include <map>
#include <set>

#include "extract/geometry/skeleton_files/readers.h"

namespace lupi {
namespace {

using FirstAxis = SkeletonOptions::FirstAxis;

constexpr std::array<Index, 4> kValuesPerJoint{3, 2, 9, 4};  // Nine are ChaLearn's.
constexpr Index kMostLeadingColumns = 2;                     // A frame's number, and a person's.

/// People's joints, one after another, before it is known what each value is.
struct RawPeople {
  std::span<const float> values;
  Index joints = 0;
  Index values_per_joint = 0;

  /// Each person as a frame of their own.
  NumberedFrames read(Index coordinates, bool rated) const {
    NumberedFrames frames;
    const Index size = joints * values_per_joint;
    for (Index at = 0; at + size <= std::ssize(values); at += size) {
      frames.push_back({joints_from(values.subspan(at, size),
                                    {.count = values_per_joint, .coordinates = coordinates, .rated = rated})});
    }
    return frames;
  }

  LayoutFit flat_fit() const { return most_human_layout(read(2, false)); }
};

float middle_value(std::vector<float> values) {
  if (values.empty()) return kUnknownCoordinate;
  const auto middle = values.begin() + std::ssize(values) / 2;
  std::ranges::nth_element(values, middle);
  return *middle;
}

[[noreturn]] void ask_about_third_value() {
  fail(
      "each joint's third value may be a confidence or a depth; give the extractor axes=xy or axes=yx for a "
      "confidence, or axes=xyz");
}

/// Whether the third of three values is a confidence, and not a depth.
bool third_is_confidence(const RawPeople& people) {
  constexpr float kPixels = 20;       // A larger x is in pixels, beside which a depth of 1 would be nothing.
  constexpr float kHighestScore = 2;  // COCO's visibility; a heat map's peak can pass 1 too.
  constexpr float kConfident = 0.7F;  // A detector is this sure of some joint in any clip.
  constexpr float kHighestProbability = 1.1F;  // Anything higher must be a whole-numbered flag to be a confidence.
  constexpr double kDeformation = 0.05;        // A true depth makes no body this much stranger.

  std::vector<float> thirds;
  float largest_x = 0;
  for (std::size_t at = 0; at + 2 < people.values.size(); at += 3) {
    const bool missing = !std::isfinite(people.values[at + 2]) || std::isnan(people.values[at]) ||
                         (people.values[at] <= 0 && people.values[at] == people.values[at + 1]);
    if (missing) continue;
    thirds.push_back(people.values[at + 2]);
    largest_x = std::max(largest_x, people.values[at]);
  }
  if (thirds.empty()) return false;

  const auto [least, most] = std::ranges::minmax(thirds);
  if (least < 0 || most <= 0) return false;
  if (most > kHighestScore) {
    const bool may_be_percent = most <= 100 && largest_x > kPixels && middle_value(thirds) > 100 * kConfident;
    if (may_be_percent) ask_about_third_value();
    return false;
  }
  if (largest_x > kPixels || least == most) return true;
  if (most > kHighestProbability)
    return std::ranges::all_of(thirds, [](float value) { return value == std::floor(value); });

  const LayoutFit flat = people.flat_fit();
  if (flat.layout == nullptr) return false;
  if (most_human_layout(people.read(3, false)).strangeness > flat.strangeness + kDeformation) return true;
  if (most < kConfident || flat.layout->source == JointLayout::Source::depth_sensor) return false;
  if (middle_value(thirds) > kConfident) return true;
  ask_about_third_value();
}

NumberedFrames read_people(const RawPeople& people, const SkeletonOptions& options) {
  if (people.values_per_joint == 2) return people.read(2, false);
  if (people.values_per_joint > 3) return people.read(3, false);
  const std::string& axes = options.axes;
  if (axes.size() == 3) return people.read(3, false);
  if (axes == "auto") return third_is_confidence(people) ? people.read(2, true) : people.read(3, false);

  // The third value is stated to be no coordinate. Where it is always 0, it is no confidence either.
  NumberedFrames rated = people.read(2, true);
  const bool anyone = std::ranges::any_of(rated, [](const auto& frame) { return is_seen(frame[0]); });
  return anyone ? std::move(rated) : people.read(2, false);
}

/// The mean distance between two people's joints, as a fraction of the first one's extent; NaN if they share none.
float pose_distance(const Features& first, const Features& second) {
  const Eigen::ArrayXf gaps = (first - second).rowwise().norm();
  const Eigen::RowVector3f extent = first.array().isNaN().select(-FLT_MAX, first).colwise().maxCoeff() -
                                    first.array().isNaN().select(FLT_MAX, first).colwise().minCoeff();
  return gaps.isNaN().select(0, gaps).sum() / static_cast<float>((!gaps.isNaN()).count()) / extent.norm();
}

/// How an array of people changes along one of its two axes.
struct AxisOfPeople {
  std::set<Index> occupied{};
  std::vector<float> steps{};

  void add_step(const Features& from, const Features& to) {
    if (const float step = pose_distance(from, to); std::isfinite(step)) steps.push_back(step);
  }
};

/// Whether an array is people x frames, and not frames x people. Time is the axis along which poses change little.
bool people_come_first(const NumberedFrames& people, Index inner_count) {
  constexpr float kSmallStep = 0.15F;  // Of a body's height: more than a frame moves it, less than to a neighbour.
  constexpr std::size_t kFewPeople = 4;
  AxisOfPeople outer;
  AxisOfPeople inner;
  for (Index i = 0; i < std::ssize(people); ++i) {
    if (!is_seen(people[i][0])) continue;
    outer.occupied.insert(i / inner_count);
    inner.occupied.insert(i % inner_count);
    if (i >= inner_count) outer.add_step(people[i][0], people[i - inner_count][0]);
    if (i % inner_count > 0) inner.add_step(people[i][0], people[i - 1][0]);
  }
  const std::size_t outers = outer.occupied.size();
  const std::size_t inners = inner.occupied.size();
  if (inners <= 1 || outers > kMostPeople) return false;
  if (inners > kMostPeople) return true;

  const float outer_step = middle_value(outer.steps);
  const float inner_step = middle_value(inner.steps);
  if (inner_step < kSmallStep && inners > outers && (outers == 1 || inner_step < outer_step / 2)) return true;
  // A detector lists the people of each frame in any order, so the steps through time may be large as well.
  const bool apart = !(inner_step < kSmallStep);
  if (outer_step < inner_step / 2 || (apart && (inners <= kFewPeople || inners < outers))) return false;
  if (outers > kFewPeople * inners) return false;
  fail("the array may be frames x people or people x frames; give the extractor first=frames or first=people");
}

RawPeople people_in(const Array& array) {
  return {.values = array.values,
          .joints = array.shape[array.shape.size() - 2],
          .values_per_joint = array.shape.back()};
}

bool ends_in_joints(const Shape& shape) {
  return shape.size() >= 2 && shape.back() >= 2 && shape.back() <= 4 && is_joint_count(shape[shape.size() - 2]);
}

/// Whether an array is coordinates x frames x joints x people, as ST-GCN and its successors store a clip.
bool coordinates_come_first(const Array& array, const SkeletonOptions& options) {
  if (array.shape.size() != 4 || !ends_in_joints({array.shape[2], array.shape[0]})) return false;
  if (options.first != FirstAxis::automatic) return options.first == FirstAxis::coordinates;
  if (!ends_in_joints(array.shape)) return true;
  if (array.shape[3] != 2 || array.shape[1] <= array.shape[0]) return false;

  constexpr double kClearlyBetter = 0.03;
  const Array turned = array.permuted({1, 3, 2, 0});
  const double strangeness =
      most_human_layout(people_in(turned).read(std::min<Index>(turned.shape[3], 3), false)).strangeness;
  return std::min(strangeness, people_in(turned).flat_fit().strangeness) + kClearlyBetter <
         people_in(array).flat_fit().strangeness;
}

/// Whether a column could number frames or people, or give the time.
bool is_counter(const Features& rows, Index column) {
  const Eigen::ArrayXf values = rows.col(column);
  const Index steps = values.size() - 1;
  return values.allFinite() &&
         ((values == values.floor()).all() || (values.tail(steps) > values.head(steps)).all());
}

/// Of the leading columns, the one with the most different values.
Index frame_column_of(const Features& rows, Index leading) {
  const auto distinct = [&](Index column) {
    return std::set<float>(rows.col(column).begin(), rows.col(column).end()).size();
  };
  return leading == 2 && distinct(1) > distinct(0) ? 1 : 0;
}

struct RowForm {
  Index leading = 0;
  Index values_per_joint = 0;
  bool by_axis = false;  ///< Every x comes first, and then every y.
};

std::vector<RowForm> row_forms(Index width) {
  std::vector<RowForm> forms;
  for (Index leading = 0; leading <= kMostLeadingColumns; ++leading) {
    for (const Index count : kValuesPerJoint) {
      if ((width - leading) % count != 0 || !is_joint_count((width - leading) / count)) continue;
      forms.push_back({.leading = leading, .values_per_joint = count});
      if (count <= 3) forms.push_back({.leading = leading, .values_per_joint = count, .by_axis = true});
    }
  }
  return forms;
}

/// The columns of the joints, with each joint's values side by side.
Features joint_columns_of(const Features& rows, const RowForm& form) {
  const Index width = rows.cols() - form.leading;
  const Index joints = width / form.values_per_joint;
  Features columns(rows.rows(), width);
  for (Index i = 0; i < width; ++i) {
    const Index source = form.by_axis ? i % form.values_per_joint * joints + i / form.values_per_joint : i;
    columns.col(i) = rows.col(form.leading + source);
  }
  return columns;
}

RawPeople people_in(const Features& joint_columns, const RowForm& form) {
  return {.values = std::span(joint_columns.data(), joint_columns.size()),
          .joints = joint_columns.cols() / form.values_per_joint,
          .values_per_joint = form.values_per_joint};
}

RowForm choose_row_form(const Features& rows) {
  constexpr double kClearlyBetter = 0.03;  // The plainer form wins a near tie.
  constexpr double kNoHuman = 0.25;        // Columns are only set aside or reordered if the rest is plainly a body.
  std::optional<RowForm> best;
  double least = 0;
  for (const RowForm& form : row_forms(rows.cols())) {
    if (form.leading > 0 && !(is_counter(rows, 0) && is_counter(rows, form.leading - 1))) continue;
    const Features joint_columns = joint_columns_of(rows, form);
    const double strangeness = people_in(joint_columns, form).flat_fit().strangeness;
    const bool unusual = form.leading > 0 || form.by_axis;
    if ((unusual && strangeness > kNoHuman) || (best && strangeness + kClearlyBetter >= least)) continue;
    best = form;
    least = strangeness;
  }
  if (!best) {
    fail("{} values in a frame fit no known joint layout; add a header with columns such as frame and left_wrist_x",
         rows.cols());
  }
  return *best;
}

/// Nothing in an array says that it is a skeleton, so it is a table unless it is asked for as one.
bool claim_no_array(const FileHead& /*head*/) { return false; }

Recorded read_joint_array(const std::vector<fs::path>& files, const SkeletonOptions& options) {
  const NamedArrays arrays = read_arrays(files[0]);
  const Array* const named =
      find_array(arrays, {"d_skel", "pos_img", "keypoints", "keypoint", "skeleton", "joints", "poses"});
  if (named == nullptr && arrays.size() != 1)
    fail("several arrays, and none is named keypoints, skeleton or joints");
  Array array = named != nullptr ? *named : arrays.begin()->second;
  Shape& shape = array.shape;

  // A network's output keeps an axis for its batch of one.
  for (std::size_t axis = 0; shape.size() > 4 && axis + 2 < shape.size();) {
    if (shape[axis] == 1) {
      shape.erase(shape.begin() + static_cast<Index>(axis));
    } else {
      ++axis;
    }
  }
  if (shape.size() == 2 && !ends_in_joints(shape)) {
    if (!ends_in_joints({shape[1], shape[0]})) return recorded_from_rows(array.matrix(), options);
    return recorded_from_array(array.permuted({1, 0}), options);
  }
  // MATLAB files have time last, after joints and coordinates in either order.
  if (shape.size() == 3 && extension_of(files[0]) == ".mat") {
    for (const Indices& order : {Indices{2, 0, 1}, Indices{2, 1, 0}}) {
      if (ends_in_joints(take(shape, order))) return recorded_from_array(array.permuted(order), options);
    }
  }
  return recorded_from_array(array, options);
}

}  // namespace

bool is_skeleton_row_width(Index width) { return !row_forms(width).empty(); }

Recorded recorded_from_rows(const Features& rows, const SkeletonOptions& options) {
  if (rows.size() == 0) fail("the file holds no frames");
  const RowForm form = choose_row_form(rows);
  const Features joint_columns = joint_columns_of(rows, form);
  Recorded recorded{.frames = read_people(people_in(joint_columns, form), options), .unnamed_axes = true};
  if (form.leading == 0) return recorded;

  const Index frame_column = frame_column_of(rows, form.leading);
  if ((rows.col(frame_column).array() == rows(0, frame_column)).all() && form.leading == 1) return recorded;
  std::map<float, std::vector<Features>> by_frame;
  for (Index row = 0; row < rows.rows(); ++row)
    by_frame[rows(row, frame_column)].push_back(std::move(recorded.frames[row][0]));
  recorded.frames.clear();
  for (auto& [frame, people] : by_frame) recorded.frames.push_back(std::move(people));
  return recorded;
}

Recorded recorded_from_array(const Array& array, const SkeletonOptions& options) {
  if (array.values.empty()) fail("the array holds no numbers");
  const bool turned = coordinates_come_first(array, options);
  const Array ordered = turned ? array.permuted({1, 3, 2, 0}) : array;
  if (ordered.shape.size() > 4 || !ends_in_joints(ordered.shape)) {
    fail("an array of {} is not frames x joints x coordinates in a known joint layout",
         fmt::join(array.shape, " x "));
  }
  NumberedFrames people = read_people(people_in(ordered), options);
  if (ordered.shape.size() < 4) return {.frames = std::move(people), .unnamed_axes = true};

  const Index inner_count = ordered.shape[1];
  bool by_person = !turned && options.first == FirstAxis::people;
  if (!turned && options.first == FirstAxis::automatic) by_person = people_come_first(people, inner_count);

  Recorded recorded{.frames = NumberedFrames(ordered.shape[by_person ? 1 : 0]), .unnamed_axes = true};
  for (Index i = 0; i < std::ssize(people); ++i) {
    recorded.frames[by_person ? i % inner_count : i / inner_count].push_back(std::move(people[i][0]));
  }
  return recorded;
}

extern SkeletonFormat joint_array_format() {
  return {.format = {.name = "array of joints",
                     .type = FileType::skeleton,
                     .extensions = ".npy .npz .mat",
                     .sniff = claim_no_array},
          .read = read_joint_array};
}

}  // namespace lupi
