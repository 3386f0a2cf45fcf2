#include "pipeline/report/svg.h"

#include <fmt/format.h>

#include "pipeline/report/markup.h"

namespace lupi {

void Svg::line(SvgPoint from, SvgPoint to, std::string_view colour, double width) {
  body_ += fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="{}"/>)",
                       from.x, from.y, to.x, to.y, colour, width);
}

void Svg::polyline(const std::vector<SvgPoint>& points, std::string_view colour, std::string_view dashes) {
  std::string coordinates;
  for (const SvgPoint& point : points) coordinates += fmt::format("{:.1f},{:.1f} ", point.x, point.y);
  body_ += fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>)",
                       coordinates, colour, dashes);
}

void Svg::dot(SvgPoint centre, std::string_view colour, bool hollow) {
  body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}" stroke="{}" stroke-width="1.5"/>)",
                       centre.x, centre.y, hollow ? kPaper : colour, colour);
}

void Svg::rectangle(const SvgRectangle& shape) {
  body_ +=
      fmt::format(R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" fill-opacity="{:.2f}">)"
                  "<title>{}</title></rect>",
                  shape.corner.x, shape.corner.y, shape.width, shape.height, shape.colour, shape.opacity,
                  escape_xml(shape.tooltip));
}

void Svg::text(SvgPoint at, std::string_view words, const TextStyle& style) {
  body_ += fmt::format(
      R"x(<text transform="translate({:.1f} {:.1f}) rotate({})" dy="0.35em" text-anchor="{}" fill="{}">{}</text>)x",
      at.x, at.y, style.degrees, style.anchor, style.colour, escape_xml(words));
}

std::string Svg::finish(double width, double height) const {
  return fmt::format(
      R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
      R"(font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="{2}"/>{3}</svg>)"
      "\n",
      width, height, kPaper, body_);
}

}  // namespace lupi
