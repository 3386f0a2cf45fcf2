#pragma once

#include <functional>
#include <memory>
#include <span>
#include <string>

#include "core/error.h"
#include "core/matrix.h"
#include "core/options.h"
#include "extract/input.h"
#include "models/hub.h"

namespace lupi {

/// A failure of the extractor itself, such as missing weights. Any other error concerns one input.
class ExtractorError : public Error {
 public:
  using Error::Error;
};

/// An input's features, a row for each view or frame, or the reason why it has none.
struct Outcome {
  Features rows;
  std::string problem;
};

/// Visual words. Only a Fisher encoding has variances and weights.
struct Vocabulary {
  Features centres;
  Features variances;
  Features weights;

  Digest digest() const;
};

class Extractor;

struct Job {
  const Extractor* extractor = nullptr;
  const Input* input = nullptr;
};

/// One part of a recipe, set up for one kind of input. Several threads may use it at once.
class Extractor {
 public:
  virtual ~Extractor() = default;

  /// Text that differs whenever the features of some input would.
  virtual std::string identity() const = 0;
  virtual Block block() const = 0;

  /// Extractors with equal passes can share the work of reading an input.
  virtual std::string pass() const { return identity(); }
  virtual std::size_t batch_size() const { return 1; }

  /// Downloads whatever it will need, so that other machines find it there.
  virtual void prepare() const {}

  /// The jobs' extractors all have this one's pass, and the jobs of one input are adjacent.
  virtual std::vector<Outcome> extract(std::span<const Job> jobs) const = 0;
};

struct ExtractorContext {
  InputKind kind = InputKind::image;
  std::string device = "cpu";
  HubOptions hub{};
  std::function<Digest(const fs::path&)> file_digest = digest_of_file;
  std::shared_ptr<const Vocabulary> vocabulary{};
};

/// Runs `work`, and returns the one-line reason if it failed on account of its input.
std::string problem_of(const std::function<void()>& work);

}  // namespace lupi
