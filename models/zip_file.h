#pragma once

#include <memory>

#include "core/files.h"
#include "core/text.h"

struct zip;

namespace lupi {

/// A ZIP archive to read. Its members may unpack to 4 GB in all.
class ZipFile {
 public:
  /// `kind` names what the file should be, for the error.
  ZipFile(const fs::path& path, std::string_view kind);

  const Strings& names() const { return names_; }
  /// Checks the member's CRC.
  std::string read(const std::string& name) const;

 private:
  std::shared_ptr<zip> archive_;
  Strings names_;
};

}  // namespace lupi
