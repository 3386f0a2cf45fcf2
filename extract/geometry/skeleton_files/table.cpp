// Skeletons in CSV: a row for each person in each frame, or for each of their joints.

#include <set>

#include "extract/geometry/skeleton_files/joint_names.h"
#include "extract/geometry/skeleton_files/readers.h"
#include "extract/geometry/table_head.h"

namespace lupi {
namespace {

using TableColumn = std::optional<std::size_t>;

/// The columns of one joint: x, y, z and confidence.
using JointColumns = std::array<TableColumn, 4>;
using ColumnsByJoint = std::map<std::string, JointColumns>;

/// People by frame number, and then by name.
using PeopleByFrame = std::map<double, std::map<std::string, Features>>;

TableColumn frame_column(const Csv& csv) {
  return csv.column({"frame", "frame_id", "frame_index", "frame_idx", "frame_number", "frame_num", "frame_no"});
}

TableColumn person_column(const Csv& csv) {
  return csv.column({"person", "person_id", "body", "body_id", "track_id", "track", "individual"});
}

/// The column that says which joint a row is about, if the table has a row for each.
TableColumn joint_column(const Csv& csv) {
  if (!csv.column({"x"}) || !csv.column({"y"})) return std::nullopt;
  for (const std::string_view suffix : {"_name", "", "_id", "_index", "_idx", "_number"}) {
    for (const std::string_view word : {"joint", "landmark", "keypoint", "bodypart"}) {
      if (const TableColumn column = csv.column({fmt::format("{}{}", word, suffix)})) return column;
    }
  }
  return std::nullopt;
}

/// The joints that have an x and a y among the headings. Those that do not count are empty.
ColumnsByJoint columns_by_joint(const Strings& headings) {
  ColumnsByJoint joints;
  for (std::size_t column = 0; column < headings.size(); ++column) {
    const std::optional<JointHeading> heading = parse_joint_heading(headings[column]);
    if (!heading) continue;
    TableColumn& place = joints[heading->joint][heading->value];
    if (place && heading->value < 2) fail("two columns are named like '{:.40}'", headings[column]);
    if (!place) place = column;
  }
  std::erase_if(joints, [](const auto& joint) { return !joint.second[0] || !joint.second[1]; });
  return joints;
}

JointPlaces places_of(const ColumnsByJoint& columns) {
  Strings names;
  for (const auto& [name, unused] : columns) names.push_back(name);
  return place_joints(names);
}

Features joint_at(const Csv& csv, std::size_t row, const JointColumns& columns) {
  std::array<float, 4> values{0, 0, 0, 1};
  for (std::size_t i = 0; i < values.size(); ++i) {
    const TableColumn& column = columns[i];
    if (!column) continue;
    values[i] = csv.text(row, column).empty() ? kUnknownCoordinate : static_cast<float>(csv.number(row, *column));
  }
  return joints_from(values, {.count = 4, .coordinates = 3, .rated = true});
}

Features person_at(const Csv& csv, std::size_t row, const ColumnsByJoint& columns, const JointPlaces& places) {
  Features joints = Features::Constant(places.count, 3, kUnknownCoordinate);
  for (const auto& [name, place] : places.rows) {
    if (const auto found = columns.find(name); found != columns.end())
      joints.row(place) = joint_at(csv, row, found->second);
  }
  return joints;
}

Recorded recorded_from(PeopleByFrame frames, const JointPlaces& places) {
  Recorded recorded{.layout = places.layout,
                    .some_joints_left_out = !places.layout && std::ssize(places.rows) < places.count};
  for (auto& [frame, people] : frames) {
    recorded.frames.emplace_back();
    for (auto& [person, joints] : people) recorded.frames.back().push_back(std::move(joints));
  }
  return recorded;
}

Recorded read_row_for_each_person(const Csv& csv) {
  const ColumnsByJoint columns = columns_by_joint(csv.header());
  const JointPlaces places = places_of(columns);
  const TableColumn frame = frame_column(csv);
  const TableColumn person = person_column(csv);

  PeopleByFrame frames;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const double number = frame ? csv.finite_number(row, *frame) : static_cast<double>(row);
    const std::string name = csv.text(row, person);
    frames[number][name.empty() ? std::to_string(row) : name] = person_at(csv, row, columns, places);
  }
  return recorded_from(std::move(frames), places);
}

Recorded read_row_for_each_joint(const Csv& csv, std::size_t joint) {
  // Holistic's rows say whether they are of the pose, the face or a hand.
  const TableColumn part = csv.column({"type", "landmark_type", "part"});
  const auto joint_in = [&](std::size_t row) {
    const std::string name = lower(csv.text(row, joint));
    return to_number(name) ? fmt::format("{} {}", lower(csv.text(row, part)), name_key(name)) : name;
  };
  std::set<std::string> names;
  for (std::size_t row = 0; row < csv.rows(); ++row) names.insert(joint_in(row));
  const JointPlaces places = place_joints({names.begin(), names.end()});

  const JointColumns columns{csv.column({"x"}), csv.column({"y"}), csv.column({"z"}),
                             csv.column({"visibility", "confidence", "conf", "score", "likelihood"})};
  const TableColumn numbered = frame_column(csv);
  const TableColumn frame = numbered ? numbered : csv.column({"time", "timestamp", "t"});
  const TableColumn person = person_column(csv);
  PeopleByFrame frames;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const auto place = places.rows.find(joint_in(row));
    if (place == places.rows.end()) continue;
    Features& joints = frames[frame ? csv.finite_number(row, *frame) : 0][csv.text(row, person)];
    if (joints.size() == 0) joints.setConstant(places.count, 3, kUnknownCoordinate);
    if (!joints.row(place->second).hasNaN()) {
      fail("{}: this joint is given twice; add a column named {}", csv.place(row), frame ? "person" : "frame");
    }
    joints.row(place->second) = joint_at(csv, row, columns);
  }
  return recorded_from(std::move(frames), places);
}

Recorded read_without_header(const Csv& csv, const SkeletonOptions& options) {
  const std::size_t first_row = csv.rows() > 0 && has_pandas_numbers(csv) ? 1 : 0;
  Features rows(csv.rows() - first_row, csv.header().size());
  for (Index row = 0; row < rows.rows(); ++row) {
    for (Index column = 0; column < rows.cols(); ++column)
      rows(row, column) = static_cast<float>(csv.number(first_row + row, column));
  }
  return recorded_from_rows(rows, options);
}

bool has_body_columns(const Csv& csv) {
  constexpr std::size_t kFewestNamed = 2;
  constexpr std::size_t kFewestNumbered = 12;
  const JointPlaces places = places_of(columns_by_joint(csv.header()));
  if (places.layout) return places.rows.size() >= kFewestNamed;
  return places.rows.size() >= kFewestNumbered &&
         (is_joint_count(places.count) || std::ssize(places.rows) < places.count);
}

/// Whether the rows have labels that differ, which makes each a sample and not a frame.
bool rows_are_labelled(const Csv& start, const fs::path& path) {
  const auto label_column = [](const Csv& csv) {
    return csv.column({"label", "class", "class_name", "target", "category", "pose", "action", "activity"});
  };
  if (!label_column(start)) return false;
  const Csv csv(path);
  const TableColumn label = label_column(csv);
  for (std::size_t row = 1; row < csv.rows(); ++row) {
    if (csv.text(row, label) != csv.text(0, label)) return true;
  }
  return false;
}

bool is_joint_table(const FileHead& head) {
  return starts_as_table(head, [&](const Csv& csv) {
    if (joint_column(csv)) return true;
    if (csv.column({"id"}) && !frame_column(csv)) return false;
    return has_body_columns(csv) && !rows_are_labelled(csv, head.path);
  });
}

Recorded read_joint_table(const std::vector<fs::path>& files, const SkeletonOptions& options) {
  const Csv csv(read_text(files[0]), files[0].filename().string());
  if (std::ranges::all_of(csv.header(), &std::string::empty)) return read_without_header(csv, options);
  const TableColumn joint = joint_column(csv);
  return joint ? read_row_for_each_joint(csv, *joint) : read_row_for_each_person(csv);
}

bool is_deeplabcut(const FileHead& head) {
  const std::string start = head.bytes.substr(0, 12);
  return start.find("scorer") != std::string::npos && head.bytes.find("bodyparts") != std::string::npos;
}

/// A row each for the scorer, the individuals (if there are several), the body parts and the axes.
struct DeepLabCutHeader {
  std::size_t rows = 0;
  Strings individuals{};
  Strings parts{};
  Strings axes{};
};

DeepLabCutHeader read_deeplabcut_header(const std::vector<std::string_view>& lines, char separator) {
  constexpr std::size_t kMostRows = 4;
  DeepLabCutHeader header;
  while (header.rows < std::min(lines.size(), kMostRows) && header.axes.empty()) {
    Strings cells = split(lines[header.rows], separator);
    ++header.rows;
    for (std::string& cell : cells) std::erase(cell, '"');

    if (cells[0] == "individuals") header.individuals = cells;
    if (cells[0] == "bodyparts") header.parts = cells;
    if (cells[0] == "coords") header.axes = cells;
  }
  header.individuals.resize(header.parts.size());
  return header;
}

Recorded read_deeplabcut(const std::vector<fs::path>& files, const SkeletonOptions& /*options*/) {
  const std::string text = read_text(files[0]);
  const std::string name = files[0].filename().string();
  const std::size_t mark = text.find_first_of(",;\t");
  const char separator = mark != std::string::npos ? text[mark] : ',';
  const std::vector<std::string_view> lines = lines_of(text);

  const auto [header_rows, individuals, parts, axes] = read_deeplabcut_header(lines, separator);
  if (parts.empty() || axes.size() != parts.size())
    fail("{} lacks DeepLabCut's rows of bodyparts and coords", name);

  // The rows go under one header that numbers the columns, so that empty ones keep their places.
  Strings numbers;
  for (std::size_t column = 0; column < parts.size(); ++column) numbers.push_back(fmt::format("column{}", column));
  Strings body{join(numbers, std::string(1, separator))};
  body.insert(body.end(), lines.begin() + static_cast<Index>(header_rows), lines.end());
  const Csv csv(join(body, "\n"), name);
  if (csv.header() != numbers) fail("{}: the rows do not fit the header", name);

  const std::set<std::string> people(individuals.begin(), individuals.end());
  if (people.size() > kMostPeople) fail("more than the limit of {} people in a frame", kMostPeople);
  ColumnsByJoint all;
  std::map<std::string, ColumnsByJoint> columns;
  for (const std::string& person : people) {
    Strings headings(parts.size());
    for (std::size_t column = 0; column < parts.size(); ++column) {
      if (individuals[column] == person) headings[column] = fmt::format("{}_{}", parts[column], axes[column]);
    }
    columns[person] = columns_by_joint(headings);
    all.insert(columns[person].begin(), columns[person].end());
  }

  const JointPlaces places = places_of(all);
  PeopleByFrame frames;
  for (std::size_t row = 0; row < csv.rows(); ++row) {
    for (const auto& [person, own] : columns)
      frames[static_cast<double>(row)][person] = person_at(csv, row, own, places);
  }
  Recorded recorded = recorded_from(std::move(frames), places);
  recorded.image_coordinates = !contains(axes, "z");
  return recorded;
}

}  // namespace

extern SkeletonFormat deeplabcut_format() {
  return {
      .format = {.name = "DeepLabCut", .type = FileType::skeleton, .extensions = ".csv", .sniff = is_deeplabcut},
      .read = read_deeplabcut};
}

extern SkeletonFormat joint_table_format() {
  return {.format = {.name = "table of joints",
                     .type = FileType::skeleton,
                     .extensions = ".csv .tsv .txt",
                     .sniff = is_joint_table},
          .read = read_joint_table};
}

}  // namespace lupi
