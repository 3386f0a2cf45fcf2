#pragma once

#include "pipeline/config/request.h"

namespace lupi {

/// A paper's way to evaluate: an experiment file without sources, from the folder protocols/.
struct Protocol {
  std::string_view name;
  std::string_view toml;

  /// The comment on the file's first line.
  std::string summary() const;
  Request request() const;
};

const std::vector<Protocol>& protocols();

}  // namespace lupi
