#include "models/hub.h"

#include "models/hub_cache.h"

namespace lupi {

fs::path fetch(const HubFile& file, const HubOptions& options) {
  return fetch_checked(file, options, [&](const fs::path& path) { return digest_of_file(path) == file.digest; });
}

}  // namespace lupi
