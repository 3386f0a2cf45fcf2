#pragma once

#include <span>

#include "extract/recipe.h"

namespace lupi {

/// Receives the descriptors of one input as they are computed.
class DescriptorSink {
 public:
  virtual ~DescriptorSink() = default;

  /// `positions` has each descriptor's x and y, from 0 to 1 across the frame.
  virtual void add(const Features& descriptors, const Features& positions) = 0;

  /// Ends a sample: a picture, or a whole clip.
  virtual void end_sample() = 0;
};

/// Describes many small patches of an input, for a bag of words.
class LocalDescriptor {
 public:
  /// A descriptor and where its output goes.
  struct Request {
    const LocalDescriptor* descriptor = nullptr;
    DescriptorSink* sink = nullptr;
  };

  virtual ~LocalDescriptor() = default;
  virtual Index width() const = 0;

  /// Descriptors with equal passes, unless empty, are computed together from one reading of the input.
  virtual std::string pass() const { return ""; }

  /// The requests' descriptors all have this one's pass.
  virtual void describe(const Input& input, std::span<const Request> requests) const = 0;
};

}  // namespace lupi
