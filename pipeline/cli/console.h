#pragma once

#include "pipeline/observer.h"

namespace lupi {

/// Shows messages and progress on standard error: a bar with the rate and the time left on a terminal, and
/// elsewhere a line every few seconds.
class Console final : public Observer {
 public:
  void message(std::string_view line) override;
  std::unique_ptr<Progress> begin(const std::string& title, std::size_t total) override;
};

}  // namespace lupi
