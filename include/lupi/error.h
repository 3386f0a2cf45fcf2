#pragma once

#include <stdexcept>

namespace lupi {

/// What lupi throws. Its message is one line, fit to show to a user.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request itself is wrong: an unknown name, a value out of range. The command line exits with 2.
class UsageError : public Error {
 public:
  using Error::Error;
};

}  // namespace lupi
