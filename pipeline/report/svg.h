#pragma once

#include "core/text.h"

namespace lupi {

/// In pixels, from the top left corner.
struct SvgPoint {
  double x = 0;
  double y = 0;
};

inline constexpr std::string_view kInk = "#222";
inline constexpr std::string_view kPaper = "#fff";

struct TextStyle {
  std::string_view anchor = "middle";  ///< Which part of the text lies at its point: start, middle or end.
  std::string_view colour = kInk;
  int degrees = 0;  ///< Clockwise.
};

struct SvgRectangle {
  SvgPoint corner;
  double width = 0;
  double height = 0;
  std::string_view colour;
  double opacity = 1;
  std::string tooltip;
};

/// An SVG drawing. Later shapes lie over earlier ones, and users' text stays text.
class Svg {
 public:
  void line(SvgPoint from, SvgPoint to, std::string_view colour, double width = 1);
  void polyline(const std::vector<SvgPoint>& points, std::string_view colour, std::string_view dashes);
  void dot(SvgPoint centre, std::string_view colour, bool hollow = false);
  void rectangle(const SvgRectangle& shape);
  void text(SvgPoint at, std::string_view words, const TextStyle& style = {});

  /// The whole document.
  std::string finish(double width, double height) const;

 private:
  std::string body_;
};

}  // namespace lupi
