#include "core/digest.h"

#define XXH_INLINE_ALL
#include <fmt/format.h>
#include <xxhash.h>

#include <algorithm>

namespace lupi {

std::string Digest::hex() const { return fmt::format("{:016x}{:016x}", high, low); }

Digest digest_of(std::string_view bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {.high = hash.high64, .low = hash.low64};
}

Digest digest_of_file(const fs::path& path) {
  constexpr std::uint64_t kBufferBytes = 256U << 10U;  // Stays in the processor's cache while it is hashed.
  const InputFile file(path);
  XXH3_state_t state{};
  XXH3_128bits_reset(&state);

  std::string buffer(std::min<std::uint64_t>(file.size(), kBufferBytes), '\0');
  for (std::uint64_t offset = 0; offset < file.size(); offset += buffer.size()) {
    buffer.resize(std::min<std::uint64_t>(buffer.size(), file.size() - offset));
    file.read(offset, buffer);
    XXH3_128bits_update(&state, buffer.data(), buffer.size());
  }

  const XXH128_hash_t hash = XXH3_128bits_digest(&state);
  return {.high = hash.high64, .low = hash.low64};
}

}  // namespace lupi
