#pragma once

#include "models/hub.h"

namespace lupi {

/// Adds to `partial` what it lacks of the file at `url`, and tries again after faults that may pass. Returns why it
/// gave up, or nothing on success. What has arrived stays in `partial` however the process ends.
std::string resume_download(const std::string& url, const fs::path& partial, const HubOptions& options);

/// What the hub says of a file, without sending it.
struct RemoteFile {
  std::string problem{};   ///< Why there is no answer; empty if there is one.
  bool is_absent = false;  ///< The problem is that the hub has no such file.
  std::string commit{};    ///< That the revision in the URL stands for.
  std::string blob{};      ///< The file's name in the cache.
};

/// Tries again after faults that may pass.
RemoteFile ask_about_file(const std::string& url, const HubOptions& options);

}  // namespace lupi
