// A CSV with a row for each box.

#include <array>
#include <cmath>

#include "extract/geometry/box_files/readers.h"
#include "extract/geometry/table_head.h"

namespace lupi {
namespace {

using BoxColumn = std::optional<std::size_t>;

struct BoxColumns {
  enum class Form { corners, corner_and_size, centre_and_size };

  Form form = Form::corners;
  std::array<BoxColumn, 4> numbers{};
  BoxColumn image_width{};
  BoxColumn image_height{};
};

std::optional<BoxColumns> find_box_columns(const Csv& csv) {
  const BoxColumn left = csv.column({"xmin", "min_x", "x0", "x1", "xtl", "left", "bbox_x", "bbox_left", "x"});
  const BoxColumn top = csv.column({"ymin", "min_y", "y0", "y1", "ytl", "top", "bbox_y", "bbox_top", "y"});
  const bool from_zero = csv.column({"x0"}).has_value();
  const BoxColumn right = csv.column({"xmax", "max_x", from_zero ? "x1" : "x2", "xbr", "right"});
  const BoxColumn bottom = csv.column({"ymax", "max_y", from_zero ? "y1" : "y2", "ybr", "bottom"});
  const BoxColumn centre_x = csv.column({"x_center", "center_x", "x_centre", "centre_x", "cx", "xc"});
  const BoxColumn centre_y = csv.column({"y_center", "center_y", "y_centre", "centre_y", "cy", "yc"});
  const BoxColumn width = csv.column({"bbox_width", "bbox_w", "box_width", "w", "width"});
  const BoxColumn height = csv.column({"bbox_height", "bbox_h", "box_height", "h", "height"});
  if (csv.column({from_zero ? "x2" : "x3"})) return std::nullopt;  // Numbered points, and not two corners.

  BoxColumns columns;
  if (left && top && right && bottom) {
    columns = {.form = BoxColumns::Form::corners, .numbers = {left, top, right, bottom}};
  } else if (centre_x && centre_y && width && height) {
    columns = {.form = BoxColumns::Form::centre_and_size, .numbers = {centre_x, centre_y, width, height}};
  } else if (left && top && width && height) {
    columns = {.form = BoxColumns::Form::corner_and_size, .numbers = {left, top, width, height}};
  } else {
    return std::nullopt;
  }

  // A width and a height that are not the box's are the image's.
  columns.image_width = csv.column({"image_width", "img_width", "width"});
  columns.image_height = csv.column({"image_height", "img_height", "height"});
  if (contains(columns.numbers, columns.image_width)) columns.image_width.reset();
  if (contains(columns.numbers, columns.image_height)) columns.image_height.reset();
  return columns;
}

/// The column that holds the names of image files, else one that is named for them.
BoxColumn find_image_column(const Csv& csv) {
  const BoxColumn named = csv.column({"path", "filename", "file", "image", "image_name", "image_path", "image_file",
                                      "file_path", "img", "img_name", "img_path", "image_id", "img_id"});
  const auto names_a_picture = [&](BoxColumn column) {
    return csv.rows() > 0 && file_type_by_name(csv.text(0, column)) == FileType::image;
  };
  if (names_a_picture(named)) return named;
  for (std::size_t column = 0; column < csv.header().size(); ++column) {
    if (names_a_picture(column)) return column;
  }
  return named;
}

/// None in a row without numbers, which stands for an image without objects.
std::optional<Region> box_in_row(const Csv& csv, std::size_t row, const BoxColumns& columns) {
  const auto number = [&](BoxColumn column) {
    return column && !csv.text(row, column).empty() ? csv.number(row, *column) : std::nan("");
  };
  std::array<double, 4> numbers{};
  std::ranges::transform(columns.numbers, numbers.begin(), number);
  if (std::ranges::all_of(numbers, [](double value) { return std::isnan(value); })) return std::nullopt;

  const auto [x, y, third, fourth] = numbers;
  Region box{.left = x, .top = y, .right = third, .bottom = fourth};
  if (columns.form == BoxColumns::Form::centre_and_size) box = box_around(x, y, third, fourth);
  if (columns.form == BoxColumns::Form::corner_and_size) {
    box.right += x;
    box.bottom += y;
  }
  if (number(columns.image_width) > 0 && number(columns.image_height) > 0) {
    box.frame_width = number(columns.image_width);
    box.frame_height = number(columns.image_height);
  }
  return box;
}

bool is_box_table(const FileHead& head) {
  // The box; the image's name, width and height; a class and its number; a score; and a few flags.
  constexpr std::size_t kMostColumns = 13;
  // The file of one image: the corners, and at most a class and a score.
  constexpr std::size_t kMostColumnsOfOneImage = 6;

  return starts_as_table(head, [](const Csv& csv) {
    if (!find_box_columns(csv)) return false;
    // Measurements of cells or parts also have an X, a Y, a width and a height, beside many others.
    const bool names_corners = csv.column({"xmin"}) && csv.column({"xmax"});
    if (find_image_column(csv)) return names_corners || csv.header().size() <= kMostColumns;
    return names_corners && csv.header().size() <= kMostColumnsOfOneImage;
  });
}

void read_box_table(const fs::path& path, BoxUnions& boxes) {
  const Csv csv(path);
  const std::optional<BoxColumns> columns = find_box_columns(csv);
  if (!columns) fail("{} needs the columns xmin, ymin, xmax and ymax, or x, y, width and height", path.string());
  BoxColumn image = find_image_column(csv);
  if (!image) image = csv.column({"id"});
  const BoxColumn class_name = csv.column({"class_name", "label_name", "category_name", "class", "label",
                                           "category", "name", "class_id", "category_id"});

  for (std::size_t row = 0; row < csv.rows(); ++row) {
    const std::optional<Region> box = box_in_row(csv, row, *columns);
    if (!box) continue;
    boxes.add({.image = csv.text(row, image),
               .class_name = class_name != image ? csv.text(row, class_name) : "",
               .box = *box},
              csv.place(row));
  }
  boxes.detect_fractions();
}

}  // namespace

extern BoxFormat box_table_format() {
  return {.format = {.name = "table of boxes",
                     .type = FileType::boxes,
                     .extensions = ".csv .tsv .txt",
                     .sniff = is_box_table},
          .read = read_box_table};
}

}  // namespace lupi
