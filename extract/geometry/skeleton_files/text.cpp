// Numbers between spaces: NTU RGB+D, MSR Action3D, and what NumPy's savetxt writes.

#include "extract/geometry/skeleton_files/readers.h"

namespace lupi {
namespace {

constexpr Index kMsrJoints = 20;
constexpr Index kMostValuesOfJoint = 4;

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
  if (lines.empty()) fail("the file is empty");
  return lines;
}

/// Hands out the lines of an NTU file in order.
class NtuLines {
 public:
  explicit NtuLines(const std::string& text) : lines_(number_lines(text)) {}

  /// The next line, which must have at least this many numbers.
  const std::vector<float>& take(std::size_t least) {
    if (taken_ == lines_.size() || lines_[taken_].size() < least) fail("truncated NTU skeleton");
    ++taken_;
    return lines_[taken_ - 1];
  }

  /// Nothing can be counted more often than the file has lines.
  int take_count() {
    const float count = take(1)[0];
    if (std::isnan(count) || count < 0 || count > static_cast<float>(lines_.size())) fail("truncated NTU skeleton");
    return static_cast<int>(count);
  }

 private:
  std::vector<std::vector<float>> lines_;
  std::size_t taken_ = 0;
};

/// A line about the body, a count of joints, and a line for each that starts with its x, y and z.
Features take_ntu_body(NtuLines& lines) {
  lines.take(1);
  const int joints = lines.take_count();

  std::vector<float> values;
  for (int joint = 0; joint < joints; ++joint) {
    const std::vector<float>& line = lines.take(3);
    values.insert(values.end(), line.begin(), line.begin() + 3);
  }
  return joints_from(values, {});
}

/// A count of frames; then for each frame a count of bodies, and those bodies.
Recorded read_ntu(const std::vector<fs::path>& files, const SkeletonOptions& /*options*/) {
  NtuLines lines(read_text(files[0]));
  const int frames = lines.take_count();

  Recorded recorded{.frames = NumberedFrames(frames), .layout = find_named(joint_layouts(), "kinect2", "layout")};
  for (auto& people : recorded.frames) {
    people.resize(lines.take_count());
    for (Features& person : people) person = take_ntu_body(lines);
  }
  return recorded;
}

bool is_number_lines(const FileHead& head) {
  std::string_view text = head.bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::vector<std::string_view> lines = lines_of(trim(text));
  if (lines.empty()) return false;
  const std::vector<std::string_view> words = words_of(lines[0]);
  if (!std::ranges::all_of(words, [](auto word) { return to_number(word).has_value(); })) return false;

  const Index width = std::ssize(words);
  if (width > kMostValuesOfJoint) return is_skeleton_row_width(width);
  return width > 1 && std::ssize(lines) >= kMsrJoints;
}

/// A line for each joint, twenty to a frame, as in MSR Action3D; or a line for each frame.
Recorded read_number_lines(const std::vector<fs::path>& files, const SkeletonOptions& options) {
  const auto lines = number_lines(read_text(files[0]));
  const Index width = std::ssize(lines[0]);
  Array array{.shape = {std::ssize(lines), width}};
  for (const auto& line : lines) {
    if (std::ssize(line) != width) fail("lines of {} and of {} numbers", width, line.size());
    array.values.insert(array.values.end(), line.begin(), line.end());
  }
  if (width > kMostValuesOfJoint) return recorded_from_rows(array.matrix(), options);

  if (lines.size() % kMsrJoints != 0) fail("{} lines is no whole number of 20-joint frames", lines.size());
  array.shape = {std::ssize(lines) / kMsrJoints, kMsrJoints, width};
  return recorded_from_array(array, options);
}

}  // namespace

extern SkeletonFormat ntu_format() {
  return {.format = {.name = "NTU RGB+D", .type = FileType::skeleton, .extensions = ".skeleton"}, .read = read_ntu};
}

extern SkeletonFormat number_lines_format() {
  return {.format = {.name = "lines of numbers",
                     .type = FileType::skeleton,
                     .extensions = ".txt",
                     .sniff = is_number_lines},
          .read = read_number_lines};
}

}  // namespace lupi
