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

}  // namespace

/// A count of frames; in each a count of bodies; for each a line about it, a count, and a line a joint.
Recorded read_ntu(const std::vector<fs::path>& files, const SkeletonOptions& /*options*/) {
  const auto lines = number_lines(read_text(files[0]));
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

  Recorded recorded{.frames = NumberedFrames(next_count()),
                    .layout = find_named(joint_layouts(), "kinect2", "layout")};
  for (auto& people : recorded.frames) {
    for (int bodies = next_count(); bodies > 0; --bodies) {
      next(1);
      std::vector<float> values;
      for (int joints = next_count(); joints > 0; --joints)
        std::copy_n(next(3).begin(), 3, std::back_inserter(values));
      people.push_back(joints_from(values, {}));
    }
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

}  // namespace lupi
