#pragma once

#include <functional>
#include <map>

#include "core/digest.h"
#include "core/text.h"
#include "pipeline/observer.h"

namespace lupi {

/// Contents by name.
using OutputFiles = std::map<std::string, std::string>;

/// What tells one run from another. Two that agree in either digest are the same run.
struct RunIdentity {
  Digest asked;     ///< With the methods as they were asked for, which may be not at all.
  Digest resolved;  ///< With the methods that were chosen, as experiment.toml lists them.
};

/// A folder that holds the files of one run. A record in it lists what lupi wrote, so that another run replaces
/// exactly those files, and never one of the user's.
class OutputFolder {
 public:
  /// Gives what an earlier command of the same run wrote under a name; empty if nothing.
  using Earlier = std::function<std::string(const std::string& name)>;

  /// Throws at once if a file of one of these names is there that lupi did not write.
  OutputFolder(fs::path folder, const Strings& names);

  const fs::path& path() const { return folder_; }
  bool holds_a_run() const;

  /// Writes the files that `compose` returns, in place of those of any other run. Nothing is touched until they are
  /// all whole on the disk, and one process does this at a time. Files that were edited, and a model that has no
  /// successor, are kept under other names.
  void publish(const RunIdentity& run, const std::function<OutputFiles(const Earlier&)>& compose,
               Observer& observer) const;

 private:
  fs::path folder_;
};

}  // namespace lupi
