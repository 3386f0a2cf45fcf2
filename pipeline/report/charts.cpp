// Lengths are in pixels. The small offsets beside the drawing calls are the gaps between a mark and its label.

#include "pipeline/report/charts.h"

#include <fmt/format.h>

#include <array>
#include <cmath>
#include <numbers>

#include "pipeline/report/svg.h"

namespace lupi {
namespace {

constexpr double kChartWidth = 760;
constexpr double kRowHeight = 22;
constexpr double kCharacterWidth = 7;  // Generous for the 12-pixel font, since the viewer's font is unknown.
constexpr std::size_t kLongestLabel = 32;

constexpr std::string_view kMuted = "#888";
constexpr std::string_view kMutedText = "#666";
constexpr std::string_view kGridLine = "#e4e4e4";

// Okabe and Ito's colours, which stay apart under colour blindness.
constexpr std::string_view kBlue = "#0072b2";
constexpr std::string_view kOrange = "#d55e00";
constexpr std::array<std::string_view, 7> kColours{kBlue,     kOrange,   "#009e73", "#cc79a7",
                                                   "#e69f00", "#56b4e9", "#000000"};
constexpr std::array<std::string_view, 3> kDashes{"none", "7 3", "2 3"};  // For when the colours run out.

/// Cuts a long label between UTF-8 sequences.
std::string shortened(const std::string& label) {
  const bool fits = fmt::format("{:.{}}", label, kLongestLabel) == label;
  return fits ? label : fmt::format("{:.{}}…", label, kLongestLabel - 1);
}

/// The room that the longest of these needs, once shortened.
double label_width(const Strings& labels) {
  constexpr double kPadding = 16;
  std::size_t longest = 0;
  for (const std::string& label : labels) longest = std::max(longest, label.size());
  return kPadding + kCharacterWidth * static_cast<double>(std::min(longest, kLongestLabel + 1));
}

/// The smallest of 1, 2 and 5 times a power of ten that is at least this large.
double round_step(double least) {
  const double power_of_ten = std::pow(10, std::floor(std::log10(least)));
  for (const double factor : {1, 2, 5}) {
    if (least <= factor * power_of_ten) return factor * power_of_ten;
  }
  return 10 * power_of_ten;
}

/// Two or more evenly spaced round numbers that enclose the values.
std::vector<double> ticks_around(const std::vector<double>& values) {
  constexpr double kMostSteps = 6;
  const auto [least, most] = std::ranges::minmax(values);
  const double narrowest_span = 1e-3 + 0.01 * std::abs(most);  // Equal values still need an axis.
  const double step = round_step(std::max(most - least, narrowest_span) / kMostSteps);

  std::vector<double> ticks;
  for (auto i = static_cast<long>(std::floor(least / step)); ticks.size() < 2 || ticks.back() < most; ++i)
    ticks.push_back(static_cast<double>(i) * step);
  return ticks;
}

/// Maps values to pixels: the first tick lies at `from`, and the last at `to`.
struct ChartAxis {
  std::vector<double> ticks;
  double from = 0;
  double to = 0;

  double operator()(double value) const {
    return from + (to - from) * (value - ticks.front()) / (ticks.back() - ticks.front());
  }
  double middle() const { return (from + to) / 2; }
};

std::string tick_text(double value) { return fmt::format("{:.6g}", value); }

/// A Gaussian kernel density estimate, at evenly spaced points.
Curve density_curve(const Distribution& distribution, const Range& range) {
  constexpr int kSteps = 80;
  constexpr double kBandwidthsInRange =
      40;  // Two steps to a bandwidth, so that a single value draws a smooth bump.
  const double bandwidth = (range.high - range.low) / kBandwidthsInRange;
  const double kernel_area = bandwidth * std::sqrt(2 * std::numbers::pi);

  Curve curve{.label = distribution.label};
  for (int i = 0; i <= kSteps; ++i) {
    const double x = range.low + (range.high - range.low) * i / kSteps;
    const Eigen::ArrayXd z = (distribution.values.array() - x) / bandwidth;
    curve.add(x, (-z.square() / 2).exp().mean() / kernel_area);
  }
  return curve;
}

/// The longest runs of two or more ascending ranks that span at most the critical difference.
std::vector<Range> indistinguishable_runs(const Vector& sorted_ranks, double critical_difference) {
  std::vector<Range> runs;
  Index previous_last = 0;
  for (Index first = 0; first < sorted_ranks.size(); ++first) {
    Index last = first;
    while (last + 1 < sorted_ranks.size() && sorted_ranks[last + 1] - sorted_ranks[first] <= critical_difference)
      ++last;

    const bool inside_previous = last == previous_last;
    if (last > first && !inside_previous) runs.push_back({.low = sorted_ranks[first], .high = sorted_ranks[last]});
    previous_last = last;
  }
  return runs;
}

}  // namespace

std::string interval_chart(const std::vector<IntervalRow>& rows, const std::string& axis) {
  Strings labels;
  std::vector<double> values{0};
  for (const IntervalRow& row : rows) {
    labels.push_back(row.label);
    values.push_back(row.value);
    if (row.interval) values.insert(values.end(), {row.interval->low, row.interval->high});
  }
  const ChartAxis x{.ticks = ticks_around(values), .from = label_width(labels), .to = kChartWidth - 24};
  const double bottom = 8 + kRowHeight * static_cast<double>(rows.size());

  Svg svg;
  for (const double tick : x.ticks) {
    svg.line({x(tick), 4}, {x(tick), bottom}, tick == 0 ? kInk : kGridLine);
    svg.text({x(tick), bottom + 12}, tick_text(tick));
  }
  svg.text({x.middle(), bottom + 32}, axis);

  double y = 6 + kRowHeight / 2;
  for (const IntervalRow& row : rows) {
    const std::string_view colour = row.control ? kMuted : kBlue;
    svg.text({x.from - 10, y}, shortened(row.label), {.anchor = "end", .colour = row.control ? kMutedText : kInk});
    if (row.interval) svg.line({x(row.interval->low), y}, {x(row.interval->high), y}, colour, /*width=*/2);
    svg.dot({x(row.value), y}, colour, /*hollow=*/row.control);
    y += kRowHeight;
  }
  return svg.finish(kChartWidth, bottom + 44);
}

std::string line_chart(const std::vector<Curve>& curves, const LineOptions& options) {
  constexpr double kLeft = 60;
  constexpr double kTop = 12;
  constexpr double kBottom = 260;
  constexpr double kLegendKeyWidth = 50;
  constexpr double kLegendRowHeight = 18;

  const auto transformed = [&](double value) { return options.logarithmic ? std::log(value) : value; };
  std::vector<double> xs;
  std::vector<double> ys;
  Strings labels;
  for (const Curve& curve : curves) {
    std::ranges::transform(curve.x, std::back_inserter(xs), transformed);
    ys.insert(ys.end(), curve.y.begin(), curve.y.end());
    labels.push_back(curve.label);
  }
  const ChartAxis x{
      .ticks = ticks_around(xs), .from = kLeft, .to = kChartWidth - kLegendKeyWidth - label_width(labels)};
  const ChartAxis y{.ticks = ticks_around(ys), .from = kBottom, .to = kTop};

  Svg svg;
  for (const double tick : y.ticks) {
    svg.line({x.from, y(tick)}, {x.to, y(tick)}, kGridLine);
    svg.text({x.from - 8, y(tick)}, tick_text(tick), {.anchor = "end"});
  }
  for (const double tick : options.logarithmic ? curves[0].x : x.ticks)
    svg.text({x(transformed(tick)), kBottom + 14}, tick_text(tick));
  svg.text({x.middle(), kBottom + 34}, options.x_axis);
  svg.text({12, kBottom / 2}, options.y_axis, {.degrees = -90});

  for (std::size_t c = 0; c < curves.size(); ++c) {
    const Curve& curve = curves[c];
    const std::string_view colour = kColours[c % kColours.size()];
    const std::string_view dashes = kDashes[c / kColours.size() % kDashes.size()];

    std::vector<SvgPoint> points;
    for (std::size_t i = 0; i < curve.x.size(); ++i) {
      points.push_back({.x = x(transformed(curve.x[i])), .y = y(curve.y[i])});
      if (options.markers) svg.dot(points.back(), colour);
    }
    svg.polyline(points, colour, dashes);

    const double legend_y = 16 + kLegendRowHeight * static_cast<double>(c);
    svg.polyline({{x.to + 16, legend_y}, {x.to + 40, legend_y}}, colour, dashes);
    svg.text({x.to + 46, legend_y}, shortened(curve.label), {.anchor = "start"});
  }

  const double legend_bottom = 24 + kLegendRowHeight * static_cast<double>(curves.size());
  return svg.finish(kChartWidth, std::max(kBottom + 46, legend_bottom));
}

std::string density_chart(const std::vector<Distribution>& distributions, const Range& range,
                          const std::string& axis) {
  std::vector<Curve> curves;
  curves.reserve(distributions.size());
  for (const Distribution& distribution : distributions) curves.push_back(density_curve(distribution, range));
  return line_chart(curves, {.x_axis = axis, .y_axis = "Density", .markers = false});
}

std::string heat_map(const Matrix& values, const Strings& rows, const Strings& columns, int decimals) {
  constexpr double kPreferredWidth = 1000;  // That of the report's page.
  constexpr double kNarrowestCell = 14;
  constexpr double kWidestCell = 48;
  constexpr double kNarrowestForSlant = 20;  // Below it, slanted headings would overlap.
  constexpr double kSlantedExtent = 0.72;    // Of a heading at 45 degrees, both up and across: just over sin 45.
  constexpr double kDarkCell = 0.75;         // The opacity above which a number is written in white.

  const double left = label_width(rows);
  const double cell_width =
      std::clamp((kPreferredWidth - left) / static_cast<double>(columns.size()), kNarrowestCell, kWidestCell);
  const double cell_height = std::min(cell_width, kRowHeight);
  const double right = left + cell_width * static_cast<double>(values.cols());

  const bool slanted = cell_width >= kNarrowestForSlant;
  const double slanted_extent = kSlantedExtent * label_width(columns) + 8;
  const double top = slanted ? slanted_extent : slanted_extent / kSlantedExtent;
  const double bottom = top + cell_height * static_cast<double>(values.rows());

  Svg svg;
  for (Index j = 0; j < values.cols(); ++j) {
    svg.text({left + cell_width * (static_cast<double>(j) + 0.5), top - 8}, shortened(columns[j]),
             {.anchor = "start", .degrees = slanted ? -45 : -90});
  }

  const double largest = values.cwiseAbs().maxCoeff();
  const auto draw_cell = [&](SvgPoint corner, double value, const std::string& name) {
    const double opacity =
        std::sqrt(std::abs(value) / std::max(largest, 1e-9));  // The root keeps small values visible.
    const std::string number = fmt::format("{:.{}f}", value, decimals);
    svg.rectangle({.corner = corner,
                   .width = cell_width - 1,
                   .height = cell_height - 1,
                   .colour = value > 0 ? kBlue : kOrange,
                   .opacity = opacity,
                   .tooltip = fmt::format("{}: {}", name, number)});
    if (kCharacterWidth * static_cast<double>(number.size()) >= cell_width) return;
    svg.text({corner.x + cell_width / 2, corner.y + cell_height / 2}, number,
             {.colour = opacity > kDarkCell ? kPaper : kInk});
  };

  for (Index i = 0; i < values.rows(); ++i) {
    const double y = top + cell_height * static_cast<double>(i);
    svg.text({left - 8, y + cell_height / 2}, shortened(rows[i]), {.anchor = "end"});
    svg.line({left, y + cell_height}, {right, y + cell_height}, kGridLine);
    for (Index j = 0; j < values.cols(); ++j) {
      if (values(i, j) == 0) continue;
      draw_cell({left + cell_width * static_cast<double>(j), y}, values(i, j), rows[i] + ", " + columns[j]);
    }
  }
  return svg.finish(right + (slanted ? slanted_extent : 8), bottom + 6);
}

// Demšar 2006, figure 1.
std::string critical_difference_chart(const Strings& names, const Friedman& test) {
  constexpr double kRulerY = 10;
  constexpr double kAxisY = 46;
  constexpr double kBarSpacing = 9;
  constexpr double kRankTextWidth = 50;

  const Index count = test.mean_ranks.size();
  Indices order = all_indices(count);
  std::ranges::stable_sort(order, {}, [&](int i) { return test.mean_ranks[i]; });
  const Vector ranks = test.mean_ranks(order);
  const auto worst_rank = static_cast<double>(count);
  const double margin = label_width(names) + kRankTextWidth;
  const ChartAxis x{.ticks = {1, worst_rank}, .from = margin, .to = kChartWidth - margin};

  // A ruler as long as the critical difference, above the axis of ranks.
  Svg svg;
  const double ruler_end = std::min(1 + test.critical_difference, worst_rank);
  svg.line({x.from, kRulerY}, {x(ruler_end), kRulerY}, kOrange, /*width=*/3);
  svg.text({x.from - 10, kRulerY}, fmt::format("CD = {:.2f}", test.critical_difference), {.anchor = "end"});
  svg.line({x.from, kAxisY}, {x.to, kAxisY}, kInk);
  for (int rank = 1; rank <= count; ++rank) {
    svg.line({x(rank), kAxisY - 6}, {x(rank), kAxisY}, kInk);
    svg.text({x(rank), kAxisY - 16}, std::to_string(rank));
  }

  double bar_y = kAxisY + 4;
  for (const Range& run : indistinguishable_runs(ranks, test.critical_difference)) {
    bar_y += kBarSpacing;
    svg.line({x(run.low) - 4, bar_y}, {x(run.high) + 4, bar_y}, kOrange, /*width=*/4);
  }

  // The better half is named on the left and the rest on the right, the outermost first so that no lines cross.
  const Index on_the_left = (count + 1) / 2;
  for (Index place = 0; place < count; ++place) {
    const bool left = place < on_the_left;
    const double y = bar_y + kRowHeight * static_cast<double>(left ? place + 1 : count - place);
    const double edge = left ? x.from - 10 : x.to + 10;
    const double rank = ranks[place];
    svg.line({x(rank), kAxisY}, {x(rank), y}, kMuted);
    svg.line({x(rank), y}, {edge, y}, kMuted);
    svg.text({left ? edge - 5 : edge + 5, y}, fmt::format("{} {:.2f}", shortened(names[order[place]]), rank),
             {.anchor = left ? "end" : "start"});
  }
  return svg.finish(kChartWidth, bar_y + kRowHeight * static_cast<double>(on_the_left + 1));
}

}  // namespace lupi
