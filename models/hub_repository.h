#pragma once

#include <optional>

#include "models/hub.h"

namespace lupi {

/// A repository on the hub at one commit, whose files lupi knows nothing of beforehand. The hub is asked only what
/// its cache cannot answer, so whatever worked once works offline.
class HubRepository {
 public:
  /// `name` is OWNER/NAME. `revision` is a commit, or a branch or tag, which stands for the commit that the cache
  /// has noted for it, or else for the hub's present one.
  HubRepository(std::string name, const std::string& revision, HubOptions options);

  const std::string& name() const { return name_; }
  const std::string& commit() const { return commit_; }

  /// The file's path in the cache, downloaded if it is absent or damaged. None if the repository has no such file.
  std::optional<fs::path> find(const std::string& file_name) const;

  /// The same, for a file that must exist.
  fs::path fetch(const std::string& file_name) const;

 private:
  std::string resolve(const std::string& revision) const;

  std::string name_;
  HubOptions options_;
  std::string commit_;
};

}  // namespace lupi
