#include <boost/regex.hpp>
#include <map>

#include "core/csv.h"
#include "core/json.h"
#include "extract/geometry/skeleton_layouts.h"
#include "extract/tables/array.h"

namespace lupi {
namespace {

constexpr float kUnknown = std::numeric_limits<float>::quiet_NaN();

/// A file's people, and what the file says of their joints.
struct Recorded {
  NumberedFrames frames{};
  std::optional<JointLayout> layout{};
  bool image_coordinates = false;
};

/// From `stride` values a joint, of which the first `axes` are coordinates. A joint is missing if one is not
/// finite, if all are zero, or if it is `rated` by the value after them and that is zero.
Features joints_from(std::span<const float> values, Index stride, Index axes, bool rated = false) {
  Features joints = Features::Zero(std::ssize(values) / stride, 3);
  for (Index j = 0; j < joints.rows(); ++j) {
    std::copy_n(&values[j * stride], axes, &joints(j, 0));
    if (!joints.row(j).allFinite() || joints.row(j).isZero(0) || (rated && values[j * stride + axes] <= 0)) {
      joints.row(j).setConstant(kUnknown);
    }
  }
  return joints;
}

bool is_joint_count(Index count) { return std::ranges::count(joint_layouts(), count, &JointLayout::joints) > 0; }

/// A row for each frame, without a header: ChaLearn's nine values a joint, or three, two or four.
Recorded from_rows(const Features& rows) {
  for (const Index stride : {3, 2, 9, 4}) {
    if (rows.cols() % stride != 0 || !is_joint_count(rows.cols() / stride)) continue;
    Recorded recorded;
    for (Index t = 0; t < rows.rows(); ++t) {
      recorded.frames.push_back(
          {joints_from(std::span(&rows(t, 0), rows.cols()), stride, std::min<Index>(stride, 3))});
    }
    return recorded;
  }
  fail("{} values in a frame fit no known joint layout", rows.cols());
}

Recorded from_array(Array array, bool matlab) {
  if (array.shape.size() == 2 && array.shape[1] > 4 && array.shape[0] > 4) return from_rows(array.matrix());
  const auto is_axes = [](std::int64_t count) { return count >= 2 && count <= 4; };
  const auto fits = [&](const Shape& shape) {
    return shape.size() >= 2 && shape.size() <= 4 && is_axes(shape.back()) &&
           is_joint_count(shape[shape.size() - 2]);
  };
  // MATLAB files have time last, after joints and coordinates in either order.
  if (matlab && array.shape.size() == 3) {
    for (const Indices& order : {Indices{2, 0, 1}, Indices{2, 1, 0}}) {
      if (fits(take(array.shape, order))) {
        array = array.permuted(order);
        break;
      }
    }
  }
  if (array.shape.size() == 2 && !fits(array.shape)) {
    if (!fits({array.shape[1], array.shape[0]})) return from_rows(array.matrix());
    array = array.permuted({1, 0});
  }
  if (!fits(array.shape) || array.values.empty())
    fail("the array is not frames x joints x coordinates in a known joint layout");
  const Index stride = array.shape.back();
  const Index person_size = stride * array.shape[array.shape.size() - 2];
  const Index people = array.shape.size() == 4 ? array.shape[1] : 1;
  // Beside pixel coordinates, a third value that stays within 0 and 1 is a confidence.
  const Eigen::Map<const Features> points(array.values.data(), std::ssize(array.values) / stride, stride);
  const bool rated = stride == 3 && points.col(0).maxCoeff() > 20 && points.col(2).minCoeff() >= 0 &&
                     points.col(2).maxCoeff() <= 1 && points.col(2).maxCoeff() > 0;
  Recorded recorded;
  for (Index at = 0; at < std::ssize(array.values); at += person_size) {
    if (at / person_size % people == 0) recorded.frames.emplace_back();
    recorded.frames.back().push_back(joints_from(std::span(&array.values[at], person_size), stride,
                                                 rated ? 2 : std::min<Index>(stride, 3), rated));
  }
  return recorded;
}

Recorded from_arrays(const fs::path& path) {
  const NamedArrays arrays = read_arrays(path);
  const Array* const named = find_array(arrays, {"d_skel", "pos_img", "keypoints", "skeleton", "joints", "poses"});
  if (named == nullptr && arrays.size() != 1)
    fail("several arrays, and none is named keypoints, skeleton or joints");
  return from_array(named != nullptr ? *named : arrays.begin()->second, extension_of(path) == ".mat");
}

std::vector<std::vector<float>> number_lines(const std::string& text) {
  std::vector<std::vector<float>> lines;
  std::size_t number = 0;
  for (const std::string_view line : lines_of(text)) {
    ++number;
    std::vector<float> values;
    for (const std::string_view word : words_of(line)) {
      const auto value = to_number(word);
      if (!value) fail("line {}: '{:.40}' is not a number", number, word);
      values.push_back(static_cast<float>(*value));
    }
    if (!values.empty()) lines.push_back(std::move(values));
  }
  if (lines.empty()) fail("empty file");
  return lines;
}

/// NTU RGB+D: a count of frames; in each a count of bodies; for each a line about it, a count, and a line a joint.
Recorded from_ntu(const std::string& text) {
  const auto lines = number_lines(text);
  std::size_t at = 0;
  const auto next = [&](std::size_t least) -> const std::vector<float>& {
    if (at == lines.size() || lines[at].size() < least) fail("truncated NTU skeleton");
    return lines[at++];
  };
  const auto next_count = [&] {
    const float count = next(1)[0];
    if (std::isnan(count) || count < 0 || count > static_cast<float>(lines.size())) fail("truncated NTU skeleton");
    return static_cast<int>(count);
  };
  Recorded recorded{NumberedFrames(next_count()), find_named(joint_layouts(), "kinect2", "layout")};
  for (auto& people : recorded.frames) {
    for (int bodies = next_count(); bodies > 0; --bodies) {
      next(1);
      std::vector<float> values;
      for (int joints = next_count(); joints > 0; --joints)
        std::copy_n(next(3).begin(), 3, std::back_inserter(values));
      people.push_back(joints_from(values, 3, 3));
    }
  }
  return recorded;
}

/// Numbers between spaces: a line for each joint, twenty to a frame, as in MSR Action3D; or a line for each frame.
Recorded from_plain_text(const std::string& text) {
  const auto lines = number_lines(text);
  const Index width = std::ssize(lines[0]);
  Array array{{std::ssize(lines), width}};
  for (const auto& line : lines) {
    if (std::ssize(line) != width) fail("lines of {} and of {} numbers", width, line.size());
    array.values.insert(array.values.end(), line.begin(), line.end());
  }
  if (width > 4) return from_rows(array.matrix());
  if (lines.size() % 20 != 0) fail("{} lines is no whole number of 20-joint frames", lines.size());
  array.shape = {std::ssize(lines) / 20, 20, width};
  return from_array(array, false);
}

/// The columns of one joint: x, y, z and confidence.
using JointColumns = std::array<std::optional<std::size_t>, 4>;

/// By joint name or number, from headers such as left_wrist_x, LeftWrist.X, x_15 or landmark_15_x.
std::map<std::string, JointColumns> joint_columns(const Csv& csv) {
  static const boost::regex suffixed(R"((.+?)[ _.:-]*(x|y|z|visibility|confidence|conf|score))");
  static const boost::regex prefixed(R"((x|y|z|v|c|visibility|confidence|conf|score)(?:[ _.:-]+(.+)|(\d+)))");
  static const boost::regex numbered(R"([a-z _]*(\d{1,3}))");
  std::map<std::string, JointColumns> joints;
  for (std::size_t column = 0; column < csv.header().size(); ++column) {
    const std::string name = lower(csv.header()[column].substr(0, 100));
    boost::smatch match;
    const bool prefix = boost::regex_match(name, match, prefixed);
    if (!prefix && !boost::regex_match(name, match, suffixed)) continue;
    const std::string axis = match[prefix ? 1 : 2];
    std::string joint = prefix ? match.str(2) + match.str(3) : match.str(1);
    if (boost::regex_match(joint, match, numbered)) joint = fmt::format("{:0>3}", match.str(1));
    joints[joint][std::min<std::size_t>(std::string_view("xyz").find(axis), 3)] = column;
  }
  std::erase_if(joints, [](const auto& joint) { return !joint.second[0] || !joint.second[1]; });
  return joints;
}

/// The layout of joints listed under these names; none if they are numbers.
std::optional<JointLayout> layout_of_names(const Strings& names) {
  JointLayout layout{"named", static_cast<int>(names.size()), {}};
  layout.positions.fill(-1);
  for (int i = 0; i < layout.joints; ++i) {
    const auto named = joint_named(names[i]);
    if (named && (named->second == 0 || layout.positions[named->first] < 0)) layout.positions[named->first] = i;
  }
  return std::ranges::max(layout.positions) >= 0 ? std::optional(layout) : std::nullopt;
}

Features joint_at(const Csv& csv, std::size_t row, const JointColumns& columns) {
  std::array<float, 4> values{0, 0, 0, 1};
  for (std::size_t axis = 0; axis < values.size(); ++axis) {
    if (const auto& column = columns[axis]) values[axis] = static_cast<float>(csv.number(row, *column));
  }
  return joints_from(values, 4, 3, true);
}

/// A row for each frame, or for each person in a frame, or for each of their joints.
Recorded from_csv(const Csv& csv) {
  if (std::ranges::all_of(csv.header(), &std::string::empty)) {
    Features rows(csv.rows(), csv.header().size());
    for (Index i = 0; i < rows.size(); ++i)
      rows(i) = static_cast<float>(csv.number(i / rows.cols(), i % rows.cols()));
    return from_rows(rows);
  }
  const auto frame_column = csv.column({"frame", "frame_id", "frame_index", "frame_number"});
  const auto person_column = csv.column({"person", "person_id", "body", "body_id", "track_id"});
  const auto joint_column = csv.column({"joint", "landmark", "keypoint"});
  std::map<std::string, JointColumns> columns = joint_column ? decltype(columns)() : joint_columns(csv);
  const auto joint_in = [&](std::size_t row) { return fmt::format("{:0>3}", lower(csv.text(row, joint_column))); };
  for (std::size_t row = 0; joint_column && row < csv.rows(); ++row) {
    columns.try_emplace(joint_in(row),
                        JointColumns{csv.required_column("x"), csv.required_column("y"), csv.column({"z"}),
                                     csv.column({"visibility", "confidence", "score"})});
  }
  if (columns.empty() || columns.size() > 1000) fail("no joint columns, such as left_wrist_x or x_15");
  Strings names;
  for (const auto& [name, unused] : columns) names.push_back(name);

  std::map<double, std::map<std::string, Features>> frames;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const double frame =
        frame_column ? csv.finite_number(row, *frame_column) : static_cast<double>(joint_column ? 0 : row);
    const std::string person = person_column || joint_column ? csv.text(row, person_column) : std::to_string(row);
    Features& joints =
        frames[frame].try_emplace(person, Features::Constant(std::ssize(names), 3, kUnknown)).first->second;
    for (Index j = 0; j < joints.rows(); ++j) {
      if (!joint_column || names[j] == joint_in(row)) joints.row(j) = joint_at(csv, row, columns.at(names[j]));
    }
  }
  Recorded recorded{{}, layout_of_names(names)};
  for (auto& [frame, people] : frames) {
    recorded.frames.emplace_back();
    for (auto& [person, joints] : people) recorded.frames.back().push_back(std::move(joints));
  }
  return recorded;
}

Recorded from_openpose(const std::vector<fs::path>& files) {
  Recorded recorded{.image_coordinates = true};
  for (const fs::path& file : files) {
    const Json json = parse_json(read_text(file), file.filename().string());
    auto& people = recorded.frames.emplace_back();
    try {
      for (const Json& person : json.at("people")) {
        const auto values =
            person.at(person.contains("pose_keypoints_2d") ? "pose_keypoints_2d" : "pose_keypoints");
        people.push_back(joints_from(values.get<std::vector<float>>(), 3, 2, true));
      }
    } catch (const Json::exception&) {
      fail("{} is not an OpenPose frame", file.filename().string());
    }
  }
  return recorded;
}

Recorded read_recorded(const std::vector<fs::path>& files) {
  const std::string extension = extension_of(files[0]);
  if (extension == ".json") return from_openpose(files);
  if (extension == ".npy" || extension == ".npz" || extension == ".mat") return from_arrays(files[0]);
  std::string text = read_text(files[0]);
  if (extension == ".skeleton") return from_ntu(text);
  const std::string_view start = std::string_view(text).substr(0, 200);
  const bool delimited = extension != ".txt" || start.find_first_of(",;xX") != std::string_view::npos;
  return delimited ? from_csv(Csv(std::move(text), files[0].filename().string())) : from_plain_text(text);
}

/// Whether people stand on their heads, taken over the whole clip, if y points up.
bool upside_down(const Frames& frames) {
  double rise = 0;
  for (const auto& people : frames) {
    for (const Pose& pose : people) {
      for (const Bone& bone : {kBones[0], kBones[1]}) {
        if (const float step = pose(bone.to, 1) - pose(bone.from, 1); !std::isnan(step)) rise += step;
      }
    }
  }
  return rise < 0;
}

void flip_y(Frames& frames) {
  for (auto& people : frames) {
    for (Pose& pose : people) pose.col(1) *= -1;
  }
}

}  // namespace

OptionList skeleton_options() {
  Strings layouts{"auto"};
  for (const JointLayout& layout : joint_layouts()) layouts.emplace_back(layout.name);
  return {Option::choice("layout", layouts,
                         "How unnamed joints are numbered; auto goes by their count and by bone lengths"),
          Option::choice("y", {"auto", "up", "down"},
                         "Where y points; auto goes by the format, else keeps heads above hips")};
}

Frames read_skeleton(const Input& input, const Options& options) {
  Frames frames;
  bool y_down = true;
  if (input.files.empty() || !input.poses.empty()) {
    frames.emplace_back();
    for (std::size_t at = 0; at < input.poses.size(); at += Pose::SizeAtCompileTime)
      frames[0].emplace_back(&input.poses[at]);
  } else {
    const Recorded recorded = read_recorded(input.files);
    const JointLayout layout =
        recorded.layout ? *recorded.layout : choose_layout(recorded.frames, options.text("layout"));
    frames = apply_layout(recorded.frames, layout);
    y_down = recorded.image_coordinates || upside_down(frames);
  }
  if (options.text("y") == "auto" ? y_down : options.text("y") == "down") flip_y(frames);

  if (input.interval.seconds) fail("a skeleton has no frame rate; give start and end as frame numbers");
  const auto count = static_cast<double>(frames.size());
  if (input.interval.end > 0) frames.resize(static_cast<std::size_t>(std::min(input.interval.end, count)));
  const double skipped = std::clamp(input.interval.start - 1, 0.0, static_cast<double>(frames.size()));
  frames.erase(frames.begin(), frames.begin() + static_cast<Index>(skipped));
  return frames;
}

std::vector<std::pair<std::string, std::vector<float>>> read_coco_keypoints(const fs::path& path) {
  const Json json = parse_json(read_text(path), path.string());
  std::vector<std::pair<std::string, std::vector<float>>> stills;
  try {
    std::optional<JointLayout> named;
    for (const Json& category : json.value("categories", Json::array())) {
      if (!named && category.contains("keypoints")) named = layout_of_names(category["keypoints"].get<Strings>());
    }
    const JointLayout layout = named.value_or(find_named(joint_layouts(), "coco", "layout"));
    std::map<Json, std::vector<float>> poses;
    for (const Json& annotation : json.at("annotations")) {
      if (annotation.value("keypoints", Json::array()).empty()) continue;
      const Features joints = joints_from(annotation["keypoints"].get<std::vector<float>>(), 3, 2, true);
      const Pose pose = apply_layout({{joints}}, layout)[0][0];
      if (pose.array().isNaN().all()) continue;
      std::copy_n(pose.data(), pose.size(), std::back_inserter(poses[annotation.at("image_id")]));
    }
    for (const Json& image : json.at("images")) {
      if (poses.contains(image.at("id")))
        stills.emplace_back(image.at("file_name").get<std::string>(), poses[image["id"]]);
    }
  } catch (const Json::exception& error) {
    fail("{} is not a COCO keypoints file: {}", path.string(), error.what());
  }
  return stills;
}

}  // namespace lupi
