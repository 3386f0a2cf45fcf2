#pragma once

#include <filesystem>
#include <memory>
#include <string>
#include <vector>

#include "lupi/error.h"
#include "lupi/features.h"

namespace lupi {

struct Classifier;

/// A classifier of feature vectors, from `train` or from a model file. It never changes, so copies are cheap and
/// any number of threads may use it at once. Failures throw Error.
class TrainedModel {
 public:
  /// For the library's own use.
  explicit TrainedModel(std::shared_ptr<const Classifier> classifier);

  /// Reads any model.lupi. If it was trained on pictures or other media, it takes the features of its own recipe.
  static TrainedModel load(const std::filesystem::path& path);

  /// Writes a model of a table, which `lupi predict` and Python's `load_model` open too. `class_names`, if given,
  /// take the place of `classes()` in the file.
  void save(const std::filesystem::path& path, const std::vector<std::string>& class_names = {}) const;

  /// The name of each class. After `train` they are "0", "1" and so on.
  const std::vector<std::string>& classes() const;

  /// A row for each sample and a column for each class; the highest score wins. Only the methods that are upper
  /// bounds read `twins`, the privileged view of each sample.
  Matrix scores(const Features& samples, const Features& twins = {}) const {
    return evaluate(Output::scores, samples, twins);
  }

  /// The scores, calibrated so that each row sums to 1.
  Matrix probabilities(const Features& samples, const Features& twins = {}) const {
    return evaluate(Output::probabilities, samples, twins);
  }

 private:
  enum class Output { scores, probabilities };

  // How Eigen aligns and frees a matrix depends on the compiler's flags, and yours may differ from the library's.
  // So the result is allocated here, in your code, and the library only fills it.
  Matrix evaluate(Output output, const Features& samples, const Features& twins) const {
    Matrix result(samples.rows(), static_cast<Index>(classes().size()));
    write(output, samples, twins, result.data());
    return result;
  }

  void write(Output output, const Features& samples, const Features& twins, double* result) const;

  std::shared_ptr<const Classifier> classifier_;
};

}  // namespace lupi
