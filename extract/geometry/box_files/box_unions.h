#pragma once

#include <map>
#include <set>
#include <span>

#include "extract/geometry/boxes.h"

namespace lupi {

/// One box as a file gives it.
struct Annotation {
  std::string image{};  ///< Empty if the file is named after its image.
  std::string class_name{};
  Region box{};
};

/// Gathers a file's boxes by image.
class BoxUnions {
 public:
  /// A box that covers nothing is a placeholder, and is ignored. Errors start with `where`.
  void add(const Annotation& annotation, std::string_view where);

  /// For formats in pixels that tools also fill with fractions of the image: if no box reaches past 1, they are
  /// fractions.
  void detect_fractions();

  std::vector<ImageBoxes> list() const;

 private:
  struct Union {
    Region region;
    std::set<std::string> classes{};
  };
  std::map<std::string, Union> unions_;
};

/// The bounds of points given as x, y, x, y and so on. NaN if a coordinate is, or if there are none.
Region bounds_of_points(std::span<const double> coordinates);

Region box_around(double x, double y, double width, double height);

/// A number with a decimal point or comma; NaN for anything else.
double box_coordinate(std::string_view text);

}  // namespace lupi
