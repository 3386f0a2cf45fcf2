#pragma once

#include <boost/regex.hpp>

#include "pipeline/data/source.h"

namespace lupi {

/// A user's regex. Its first capture counts, or the whole match if it has none.
class Capture {
 public:
  Capture(const std::string& pattern, std::string_view option);

  /// Empty where it does not match.
  std::string operator()(std::string_view text) const;

 private:
  boost::regex regex_;
};

/// Takes each item's class from its name. Items that the regex does not match have no label.
void label_by_name(Source& source, const std::string& regex);

/// Takes groups from ids: by the regex, or without one by the naming scheme of a well-known data set.
void group_by_name(Source& source, const std::string& regex);

}  // namespace lupi
