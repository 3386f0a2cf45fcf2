#include "pipeline/report/charts.h"

#include <fmt/format.h>

#include <array>
#include <cmath>

#include "pipeline/report/markup.h"

namespace lupi {
namespace {

constexpr double kChartWidth = 760;
constexpr double kRowHeight = 22;
constexpr std::string_view kInk = "#222";
constexpr std::string_view kMuted = "#888";
constexpr std::string_view kRule = "#e4e4e4";
// Okabe and Ito's colours, which stay apart under colour blindness.
constexpr std::array<std::string_view, 7> kColours{"#0072b2", "#d55e00", "#009e73", "#cc79a7",
                                                   "#e69f00", "#56b4e9", "#000000"};

/// At most 32 characters, cut between UTF-8 sequences.
std::string shortened(const std::string& label) {
  return fmt::format("{:.32}", label) == label ? label : fmt::format("{:.31}…", label);
}

double label_width(const Strings& labels) {
  std::size_t longest = 0;
  for (const std::string& label : labels) longest = std::max(longest, std::min<std::size_t>(label.size(), 33));
  return 16 + 7 * static_cast<double>(longest);
}

class Svg {
 public:
  void line(double x1, double y1, double x2, double y2, std::string_view colour, double width = 1) {
    body_ += fmt::format(R"(<line x1="{:.1f}" y1="{:.1f}" x2="{:.1f}" y2="{:.1f}" stroke="{}" stroke-width="{}"/>)",
                         x1, y1, x2, y2, colour, width);
  }

  void dot(double x, double y, std::string_view colour, bool hollow = false) {
    body_ += fmt::format(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3.5" fill="{}" stroke="{}" stroke-width="1.5"/>)", x,
                         y, hollow ? "#fff" : colour, colour);
  }

  void text(double x, double y, const std::string& words, std::string_view anchor = "middle",
            std::string_view colour = kInk, int turn = 0) {
    body_ += fmt::format(
        R"x(<text transform="translate({:.1f} {:.1f}) rotate({})" dy="0.35em" text-anchor="{}" fill="{}">{}</text>)x",
        x, y, turn, anchor, colour, escape_html(words));
  }

  void raw(std::string_view element) { body_ += element; }

  std::string finish(double width, double height) const {
    return fmt::format(
        R"(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}" )"
        R"(font-family="sans-serif" font-size="12"><rect width="100%" height="100%" fill="#fff"/>{2}</svg>)"
        "\n",
        width, height, body_);
  }

 private:
  std::string body_;
};

/// Maps a range, widened to round ticks, onto pixels.
struct Scale {
  Scale(const std::vector<double>& values, double first_pixel, double last_pixel)
      : from(first_pixel), to(last_pixel) {
    const auto [least, most] = std::ranges::minmax(values);
    const double rough = std::max(most - least, 1e-3 + 0.01 * std::abs(most)) / 6;
    const double unit = std::pow(10, std::floor(std::log10(rough)));
    const double step = unit * (rough > 5 * unit ? 10 : rough > 2 * unit ? 5 : rough > unit ? 2 : 1);
    for (auto i = static_cast<long>(std::floor(least / step)); ticks.size() < 2 || ticks.back() < most; ++i)
      ticks.push_back(static_cast<double>(i) * step);
  }

  double operator()(double value) const {
    return from + (to - from) * (value - ticks.front()) / (ticks.back() - ticks.front());
  }

  double from;
  double to;
  std::vector<double> ticks;
};

std::string tick_text(double value) { return fmt::format("{:.6g}", value); }

}  // namespace

std::string interval_chart(const std::vector<IntervalRow>& rows, const std::string& axis) {
  Strings labels;
  std::vector<double> values{0};
  for (const IntervalRow& row : rows) {
    labels.push_back(row.label);
    values.insert(values.end(),
                  {row.value, row.interval.value_or(Range()).low, row.interval.value_or(Range()).high});
  }
  const Scale x(values, label_width(labels), kChartWidth - 24);
  const double bottom = 8 + kRowHeight * static_cast<double>(rows.size());
  Svg svg;
  for (const double tick : x.ticks) {
    svg.line(x(tick), 4, x(tick), bottom, tick == 0 ? kInk : kRule);
    svg.text(x(tick), bottom + 12, tick_text(tick));
  }
  svg.text((x.from + x.to) / 2, bottom + 32, axis);
  double y = 6 - kRowHeight / 2;
  for (const IntervalRow& row : rows) {
    y += kRowHeight;
    const std::string_view colour = row.control ? kMuted : kColours[0];
    svg.text(x.from - 10, y, shortened(row.label), "end", row.control ? "#666" : kInk);
    if (row.interval) svg.line(x(row.interval->low), y, x(row.interval->high), y, colour, 2);
    svg.dot(x(row.value), y, colour, row.control);
  }
  return svg.finish(kChartWidth, bottom + 44);
}

std::string line_chart(const std::vector<Curve>& curves, const LineOptions& options) {
  constexpr double kBottom = 260;
  const auto along = [&](double value) { return options.logarithmic ? std::log(value) : value; };
  std::vector<double> xs;
  std::vector<double> ys;
  Strings labels;
  for (const Curve& curve : curves) {
    std::ranges::transform(curve.x, std::back_inserter(xs), along);
    ys.insert(ys.end(), curve.y.begin(), curve.y.end());
    labels.push_back(curve.label);
  }
  const Scale x(xs, 60, kChartWidth - 50 - label_width(labels));
  const Scale y(ys, kBottom, 12);
  Svg svg;
  for (const double tick : y.ticks) {
    svg.line(x.from, y(tick), x.to, y(tick), kRule);
    svg.text(x.from - 8, y(tick), tick_text(tick), "end");
  }
  for (const double tick : options.logarithmic ? curves[0].x : x.ticks)
    svg.text(x(along(tick)), kBottom + 14, tick_text(tick));
  svg.text((x.from + x.to) / 2, kBottom + 34, options.x_axis);
  svg.text(12, kBottom / 2, options.y_axis, "middle", kInk, -90);
  for (std::size_t c = 0; c < curves.size(); ++c) {
    const std::string_view colour = kColours[c % kColours.size()];
    const auto draw = [&](const std::string& points) {
      svg.raw(
          fmt::format(R"(<polyline points="{}" fill="none" stroke="{}" stroke-width="2" stroke-dasharray="{}"/>)",
                      points, colour, std::array{"none", "7 3", "2 3"}[c / kColours.size() % 3]));
    };
    std::string points;
    for (std::size_t i = 0; i < curves[c].x.size(); ++i) {
      points += fmt::format("{:.1f},{:.1f} ", x(along(curves[c].x[i])), y(curves[c].y[i]));
      if (options.markers) svg.dot(x(along(curves[c].x[i])), y(curves[c].y[i]), colour);
    }
    draw(points);
    const double key = 16 + 18 * static_cast<double>(c);
    draw(fmt::format("{0:.1f},{2} {1:.1f},{2}", x.to + 16, x.to + 40, key));
    svg.text(x.to + 46, key, shortened(curves[c].label), "start");
  }
  return svg.finish(kChartWidth, std::max(kBottom + 46, 24 + 18 * static_cast<double>(curves.size())));
}

std::string heat_map(const Matrix& values, const Strings& rows, const Strings& columns, int decimals) {
  const double left = label_width(rows);
  const double top = 0.72 * label_width(columns) + 8;
  const double width = std::clamp((1000 - left) / static_cast<double>(columns.size()), 14.0, 48.0);
  const double height = std::min(width, kRowHeight);
  const double largest = std::max(values.cwiseAbs().maxCoeff(), 1e-9);
  const int slant = width < 20 ? -90 : -45;
  const double head = slant == -90 ? top / 0.72 : top;
  Svg svg;
  for (Index j = 0; j < values.cols(); ++j)
    svg.text(left + width * (static_cast<double>(j) + 0.5), head - 8, shortened(columns[j]), "start", kInk, slant);
  for (Index i = 0; i < values.rows(); ++i) {
    const double y = head + height * static_cast<double>(i);
    svg.text(left - 8, y + height / 2, shortened(rows[i]), "end");
    svg.line(left, y + height, left + width * static_cast<double>(values.cols()), y + height, kRule);
    for (Index j = 0; j < values.cols(); ++j) {
      if (values(i, j) == 0) continue;
      const double x = left + width * static_cast<double>(j);
      const double strength = std::sqrt(std::abs(values(i, j)) / largest);
      const std::string number = fmt::format("{:.{}f}", values(i, j), decimals);
      svg.raw(fmt::format(
          R"(<rect x="{:.1f}" y="{:.1f}" width="{:.1f}" height="{:.1f}" fill="{}" fill-opacity="{:.2f}"><title>{}, {}: {}</title></rect>)",
          x, y, width - 1, height - 1, kColours[values(i, j) > 0 ? 0 : 1], strength, escape_html(rows[i]),
          escape_html(columns[j]), number));
      if (7 * static_cast<double>(number.size()) < width)
        svg.text(x + width / 2, y + height / 2, number, "middle", strength > 0.75 ? "#fff" : kInk);
    }
  }
  return svg.finish(left + width * static_cast<double>(values.cols()) + (slant == -90 ? 8 : top),
                    head + height * static_cast<double>(values.rows()) + 6);
}

std::string critical_difference_chart(const Strings& names, const Friedman& test) {
  const Vector& ranks = test.mean_ranks;
  Indices order = all_indices(ranks.size());
  std::ranges::stable_sort(order, {}, [&](int i) { return ranks[i]; });
  const double margin = label_width(names) + 50;
  const auto x = [&](double rank) {
    return margin + (kChartWidth - 2 * margin) * (rank - 1) / static_cast<double>(ranks.size() - 1);
  };
  Svg svg;
  svg.line(x(1), 10, x(std::min<double>(1 + test.critical_difference, static_cast<double>(ranks.size()))), 10,
           kColours[1], 3);
  svg.text(x(1) - 10, 10, fmt::format("CD = {:.2f}", test.critical_difference), "end");
  svg.line(x(1), 46, x(static_cast<double>(ranks.size())), 46, kInk);
  for (int rank = 1; rank <= ranks.size(); ++rank) {
    svg.line(x(rank), 40, x(rank), 46, kInk);
    svg.text(x(rank), 30, std::to_string(rank));
  }
  double y = 50;
  for (std::size_t first = 0, last = 0; first < order.size(); ++first) {
    const std::size_t before = last;
    last = std::max(last, first);
    while (last + 1 < order.size() && ranks[order[last + 1]] - ranks[order[first]] <= test.critical_difference)
      ++last;
    if (last == before || last == first) continue;
    y += 9;
    svg.line(x(ranks[order[first]]) - 4, y, x(ranks[order[last]]) + 4, y, kColours[1], 4);
  }
  const std::size_t half = (order.size() + 1) / 2;
  for (std::size_t place = 0; place < order.size(); ++place) {
    const bool left = place < half;
    const double row = y + kRowHeight * static_cast<double>(left ? place + 1 : order.size() - place);
    const double edge = left ? margin - 10 : kChartWidth - margin + 10;
    const double rank = ranks[order[place]];
    svg.line(x(rank), 46, x(rank), row, kMuted);
    svg.line(x(rank), row, edge, row, kMuted);
    svg.text(edge + (left ? -5 : 5), row, fmt::format("{} {:.2f}", shortened(names[order[place]]), rank),
             left ? "end" : "start");
  }
  return svg.finish(kChartWidth, y + kRowHeight * static_cast<double>(half + 1));
}

}  // namespace lupi
