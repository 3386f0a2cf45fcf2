// YOLO: a text file for each image, with a line for each object.

#include <cmath>

#include "extract/geometry/box_files/readers.h"
#include "extract/geometry/box_files/yolo_dataset.h"
#include "extract/geometry/box_files/yolo_line.h"

namespace lupi {
namespace {

using Words = std::vector<std::string_view>;

constexpr std::size_t kWordsOfBox = 5;

YoloLine parse_yolo_line(const Words& words) {
  YoloLine line{.ends_in_digits = words.back().find_first_not_of("0123456789") == std::string_view::npos};
  for (std::size_t i = 1; i < words.size(); ++i) line.numbers.push_back(box_coordinate(words[i]));
  return line;
}

/// Whether the lines are the frames of a recording: long, and numbered one after another.
bool counts_frames(const std::vector<std::string_view>& lines) {
  constexpr std::size_t kFrames = 6;
  constexpr std::size_t kFewestWords = 27;  // Of a frame's number and 13 joints.
  if (lines.size() < kFrames) return false;
  const Words first = words_of(lines[0]);
  for (std::size_t i = 1; i < kFrames; ++i) {
    const Words words = words_of(lines[i]);
    if (words.size() != first.size() || words.size() < kFewestWords) return false;
    if (box_coordinate(words[0]) != box_coordinate(first[0]) + static_cast<double>(i)) return false;
  }
  return true;
}

bool is_yolo(const FileHead& head) {
  std::string_view text = head.bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  const std::vector<std::string_view> lines = lines_of(trim(text));
  if (trim(text).empty()) return true;  // The file of an image without objects.

  const Words words = words_of(lines[0]);
  if (words.size() < kWordsOfBox || counts_frames(lines)) return false;
  const std::vector<double> numbers = parse_yolo_line(words).numbers;
  const double class_number = to_number(words[0]).value_or(-1);
  // NumPy writes a class as 0.0, but a long line that starts so is a skeleton with a missing joint.
  return class_number >= 0 && class_number == std::floor(class_number) &&
         (words[0].find('.') == std::string_view::npos || words.size() <= kWordsOfBox + 2) &&
         std::all_of(numbers.begin(), numbers.begin() + 4, is_yolo_fraction) &&
         std::ranges::none_of(numbers, [](double value) { return std::isnan(value); });
}

void read_yolo(const fs::path& path, BoxUnions& boxes) {
  const std::string text = read_text(path);
  std::vector<Words> lines;
  std::set<std::size_t> long_lengths;
  for (const std::string_view line : lines_of(text)) {
    lines.push_back(words_of(line));
    if (lines.back().size() > kWordsOfBox + 1) long_lengths.insert(lines.back().size());
  }
  const auto dataset = yolo_dataset_around(path.parent_path());
  const YoloContext context{.keypoint_values = dataset->keypoint_values, .lines_differ = long_lengths.size() > 1};

  for (std::size_t i = 0; i < lines.size(); ++i) {
    const Words& words = lines[i];
    if (words.empty()) continue;
    const std::string where = fmt::format("{}, line {}", path.string(), i + 1);
    Annotation annotation{.class_name = std::string(words[0])};
    try {
      annotation.box = yolo_box(parse_yolo_line(words), context);
    } catch (const Error& error) {
      fail("{}: {}", where, error.what());
    }
    annotation.box.frame_width = 1;
    annotation.box.frame_height = 1;

    if (const auto number = to_number(words[0])) annotation.class_name = fmt::to_string(*number);
    const auto named = dataset->class_names.find(annotation.class_name);
    if (named != dataset->class_names.end()) annotation.class_name = named->second;
    boxes.add(annotation, where);
  }
}

}  // namespace

extern BoxFormat yolo_format() {
  return {.format = {.name = "YOLO", .type = FileType::boxes, .extensions = ".txt", .sniff = is_yolo},
          .read = read_yolo};
}

}  // namespace lupi
