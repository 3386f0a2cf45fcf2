#pragma once

#include <compare>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#include "core/files.h"

namespace lupi {

/// A 128-bit XXH3 hash: the identity of some content.
struct Digest {
  std::uint64_t high = 0;
  std::uint64_t low = 0;

  auto operator<=>(const Digest&) const = default;
  std::string hex() const;
};

Digest digest_of(std::string_view bytes);
Digest digest_of_file(const fs::path& path);

/// The digest of a sequence of values. No two sequences of the same types run together into one.
class Hasher {
 public:
  template <class T>
    requires std::is_arithmetic_v<T> || std::is_enum_v<T> || std::is_same_v<T, Digest>
  Hasher& add(const T& value) {
    buffer_ += bytes_of(&value, 1);
    return *this;
  }

  Hasher& add(std::string_view text) { return add(digest_of(text)); }

  template <class T>
  Hasher& add(const std::vector<T>& values) {
    add(values.size());
    for (const T& value : values) add(value);
    return *this;
  }

  Digest digest() const { return digest_of(buffer_); }

 private:
  std::string buffer_;
};

}  // namespace lupi

template <>
struct std::hash<lupi::Digest> {
  std::size_t operator()(const lupi::Digest& digest) const noexcept { return digest.low; }
};
