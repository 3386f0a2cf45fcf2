#include "models/torch/winograd.h"

#include <array>
#include <cstring>

namespace lupi {
namespace {

using Int = std::int64_t;
using Lanes = float __attribute__((vector_size(32)));  ///< Neighbouring channels: one AVX2 register.
using Six = std::array<Lanes, 6>;                      ///< A row or a column of an input tile.

constexpr Int kLanes = sizeof(Lanes) / sizeof(float);
constexpr Int kOutputTile = 4;
constexpr Int kInputTile = 6;
constexpr Int kPlanes = kInputTile * kInputTile;  ///< One matrix product for each position in a transformed tile.
constexpr std::size_t kCacheLine = 64;

// The tiles that are transformed in one pass. Few stay in the cache. Wide layers take more, one for every two
// channels, since each pass streams all of their weights.
constexpr Int kFewestTilesInPass = 24;
constexpr Int kMostTilesInPass = 256;

Int divide_rounding_up(Int count, Int divisor) { return (count + divisor - 1) / divisor; }

Lanes load(const float* from) {
  Lanes value;
  std::memcpy(&value, from, sizeof value);
  return value;
}

void store(float* to, Lanes value) { std::memcpy(to, &value, sizeof value); }

[[gnu::always_inline]] inline Lanes rectified(Lanes value) { return value < 0 ? Lanes{} : value; }

/// G g, for one column g of a filter.
[[gnu::always_inline]] inline Six filter_transform(Lanes a, Lanes b, Lanes c) {
  const Lanes even = a * (1.0F / 24) + c * (1.0F / 6);
  const Lanes odd = b * (1.0F / 12);
  return {a * 0.25F, (a + b + c) * (-1.0F / 6), (a - b + c) * (-1.0F / 6), even + odd, even - odd, c};
}

/// B' d, for one column d of an input tile.
[[gnu::always_inline]] inline Six input_transform(const Six& d) {
  const Lanes a = d[4] - 4 * d[2];
  const Lanes b = d[3] - 4 * d[1];
  const Lanes c = d[4] - d[2];
  const Lanes e = 2 * (d[3] - d[1]);
  return {4 * d[0] - 5 * d[2] + d[4], a + b, a - b, c + e, c - e, 4 * d[1] - 5 * d[3] + d[5]};
}

/// A' m, for one column m of products.
[[gnu::always_inline]] inline std::array<Lanes, 4> output_transform(const Six& m) {
  const Lanes near_sum = m[1] + m[2];
  const Lanes near_gap = m[1] - m[2];
  const Lanes far_sum = m[3] + m[4];
  const Lanes far_gap = m[3] - m[4];
  return {m[0] + near_sum + far_sum, near_gap + 2 * far_gap, near_sum + 4 * far_sum, near_gap + 8 * far_gap + m[5]};
}

dnnl::memory::desc planes_of(Int rows, Int columns,
                             dnnl::memory::format_tag layout = dnnl::memory::format_tag::abc) {
  return {{kPlanes, rows, columns}, dnnl::memory::data_type::f32, layout};
}

/// G g G' for every filter, as a matrix of inputs x outputs in each plane.
dnnl::memory transform_filters(const float* filters, Int inputs, Int outputs) {
  dnnl::memory planes(planes_of(inputs, outputs), cpu_engine());
  auto* const out = static_cast<float*>(planes.get_data_handle());
  const Int count = inputs * outputs;

  for (Int at = 0; at < count; at += kLanes) {
    const auto tap = [&](Int y, Int x) { return load(filters + (3 * y + x) * count + at); };
    std::array<Six, 3> columns{};
    for (Int x = 0; x < 3; ++x) columns[x] = filter_transform(tap(0, x), tap(1, x), tap(2, x));
    for (Int y = 0; y < 6; ++y) {
      const Six row = filter_transform(columns[0][y], columns[1][y], columns[2][y]);
      for (Int x = 0; x < 6; ++x) store(out + (6 * y + x) * count + at, row[x]);
    }
  }
  return planes;
}

/// Where the pixels of one tile start, row by row; `outside` for those beyond the image.
template <Int Side, class Pointer>
std::array<Pointer, Side * Side> tile_pixels(Pointer images, const Winograd::Size& size, Int channels, Int tile,
                                             Pointer outside) {
  const Int across = divide_rounding_up(size.width, kOutputTile);
  const Int down = divide_rounding_up(size.height, kOutputTile);
  const Int image = tile / (across * down);
  constexpr Int kMargin = (Side - kOutputTile) / 2;
  const Int top = tile / across % down * kOutputTile - kMargin;
  const Int left = tile % across * kOutputTile - kMargin;

  std::array<Pointer, Side * Side> pixels{};
  for (Int i = 0; i < Side * Side; ++i) {
    const Int y = top + i / Side;
    const Int x = left + i % Side;
    const bool inside = y >= 0 && y < size.height && x >= 0 && x < size.width;
    pixels[i] = inside ? images + ((image * size.height + y) * size.width + x) * channels : outside;
  }
  return pixels;
}

// Both transforms take a whole cache line of channels at a time: the 36 planes map to few cache sets, so a line
// left half done would be fetched twice.

/// Writes B' d B, for the input tile d, across the planes.
void scatter_tile(const std::array<const float*, kPlanes>& pixels, Int channels, float* planes, Int plane_size) {
  for (Int c = 0; c < channels; c += 2 * kLanes) {
    std::array<std::array<Six, 6>, 2> rows;
    for (Int y = 0; y < 6; ++y) {
#pragma GCC unroll 2
      for (Int half = 0; half < 2; ++half) {
        const auto at = [&](Int x) { return load(pixels[6 * y + x] + c + half * kLanes); };
        rows[half][y] = input_transform({at(0), at(1), at(2), at(3), at(4), at(5)});
      }
    }
    for (Int x = 0; x < 6; ++x) {
#pragma GCC unroll 2
      for (Int half = 0; half < 2; ++half) {
        const auto& r = rows[half];
        const Six column = input_transform({r[0][x], r[1][x], r[2][x], r[3][x], r[4][x], r[5][x]});
#pragma GCC unroll 6
        for (Int y = 0; y < 6; ++y) store(planes + (6 * y + x) * plane_size + c + half * kLanes, column[y]);
      }
    }
  }
}

/// Writes A' m A, for the products m that lie across the planes, into an output tile.
void gather_tile(const float* planes, Int plane_size, Int channels,
                 const std::array<float*, kOutputTile * kOutputTile>& pixels, const Winograd::Finish finish) {
  for (Int c = 0; c < channels; c += 2 * kLanes) {
    std::array<std::array<std::array<Lanes, 4>, 6>, 2> rows;
    for (Int y = 0; y < 6; ++y) {
#pragma GCC unroll 2
      for (Int half = 0; half < 2; ++half) {
        const auto at = [&](Int x) { return load(planes + (6 * y + x) * plane_size + c + half * kLanes); };
        rows[half][y] = output_transform({at(0), at(1), at(2), at(3), at(4), at(5)});
      }
    }
    for (Int x = 0; x < 4; ++x) {
#pragma GCC unroll 2
      for (Int half = 0; half < 2; ++half) {
        const auto& r = rows[half];
        const Int channel = c + half * kLanes;
        const auto column = output_transform({r[0][x], r[1][x], r[2][x], r[3][x], r[4][x], r[5][x]});
#pragma GCC unroll 4
        for (Int y = 0; y < 4; ++y) {
          float* const to = pixels[4 * y + x] + channel;
          Lanes value = column[y] + load(finish.bias + channel);
          if (finish.adds_to_output) value += load(to);
          store(to, finish.relu ? rectified(value) : value);
        }
      }
    }
  }
}

/// Room for `count` floats in `buffer`, which grows as needed, starting on a cache line.
float* cache_aligned(std::vector<float>& buffer, Int count) {
  buffer.resize(std::max<std::size_t>(buffer.size(), count + kCacheLine / sizeof(float)));
  void* start = buffer.data();
  std::size_t space = buffer.size() * sizeof(float);
  return static_cast<float*>(std::align(kCacheLine, count * sizeof(float), start, space));
}

}  // namespace

Winograd::Winograd(const float* filters, Int inputs, Int outputs)
    : inputs_(inputs),
      outputs_(outputs),
      products_(transform_filters(filters, inputs, outputs), [=](const dnnl::memory::dims& tiles) {
        return dnnl::matmul::primitive_desc(cpu_engine(), planes_of(tiles[0], inputs),
                                            planes_of(inputs, outputs, dnnl::memory::format_tag::any),
                                            planes_of(tiles[0], outputs), shared_primitive_attributes());
      }) {}

void Winograd::run(const Size& size, const float* input, float* output, const Finish& finish) const {
  const Int tiles =
      size.images * divide_rounding_up(size.height, kOutputTile) * divide_rounding_up(size.width, kOutputTile);
  const Int most_in_pass = std::clamp(std::max(inputs_, outputs_) / 2, kFewestTilesInPass, kMostTilesInPass);
  const Int passes = divide_rounding_up(tiles, most_in_pass);
  const Int block = divide_rounding_up(tiles, passes);

  thread_local std::vector<float> input_buffer;
  thread_local std::vector<float> output_buffer;
  float* const transformed = cache_aligned(input_buffer, kPlanes * block * inputs_);
  float* const products = cache_aligned(output_buffer, kPlanes * block * outputs_);
  const std::vector<float> padding(inputs_);
  std::vector<float> discarded(outputs_);

  for (Int first = 0; first < tiles; first += block) {
    const Int count = std::min(block, tiles - first);
    for (Int i = 0; i < count; ++i) {
      scatter_tile(tile_pixels<kInputTile>(input, size, inputs_, first + i, padding.data()), inputs_,
                   transformed + i * inputs_, count * inputs_);
    }
    products_.run({count}, transformed, /*bias=*/nullptr, products);
    for (Int i = 0; i < count; ++i) {
      gather_tile(products + i * outputs_, count * outputs_, outputs_,
                  tile_pixels<kOutputTile>(output, size, outputs_, first + i, discarded.data()), finish);
    }
  }
}

}  // namespace lupi
