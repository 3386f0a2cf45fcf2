#pragma once

#include <map>

#include "core/digest.h"
#include "core/text.h"

namespace lupi {

/// A folder that holds the files of one run. A record in it lists what lupi wrote, so that another run replaces
/// exactly those files, and never one of the user's.
class OutputFolder {
 public:
  /// Throws at once if a file of one of these names is there that lupi did not write.
  OutputFolder(fs::path folder, const Strings& names);

  const fs::path& path() const { return folder_; }

  /// Removes the files of any other run. Those edited since are kept under another name.
  void begin(const Digest& run);

  void write(const std::string& name, std::string_view bytes);

  /// What this run wrote under a name in an earlier stage; empty if nothing.
  std::string written(const std::string& name) const;

 private:
  void check_free(const std::string& name) const;
  void set_aside_if_edited(const std::string& name) const;
  void save_record() const;

  fs::path folder_;
  std::string run_;
  std::map<std::string, Strings> files_;  ///< The digests that each may have: two while one replaces the other.
};

}  // namespace lupi
