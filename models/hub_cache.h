// The cache that lupi shares with huggingface_hub: a file is a blob, to which each snapshot that has it links.

#pragma once

#include "models/hub.h"

namespace lupi {

fs::path repository_folder(const std::string& repository, const HubOptions& options);
fs::path snapshot_path(const HubFile& file, const HubOptions& options);
std::string url_of(const HubFile& file, const HubOptions& options);

/// The file's path in the cache. It is downloaded unless a copy there passes `is_whole`, as the download must.
fs::path fetch_checked(const HubFile& file, const HubOptions& options,
                       const std::function<bool(const fs::path&)>& is_whole);

}  // namespace lupi
