#pragma once

/// A line of a registry: declares `Type function()`, which another source file defines, and calls it. So an entry
/// needs no declaration in a header. Its definition is marked `extern`, to show that it is used from elsewhere.
///
/// The registry must be a function of namespace lupi itself, and not of an unnamed namespace within it.
#define LUPI_ENTRY(Type, function) \
  [] {                             \
    extern Type function();        \
    return function();             \
  }()
