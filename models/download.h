#pragma once

#include "models/hub.h"

namespace lupi {

/// Adds to `partial` what it lacks of the file at `url`, and tries again after faults that may pass. Returns why it
/// gave up, or nothing on success. What has arrived stays in `partial` however the process ends.
std::string resume_download(const std::string& url, const fs::path& partial, const HubOptions& options);

}  // namespace lupi
