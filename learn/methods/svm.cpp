#include "learn/methods/binary.h"
#include "learn/methods/registry.h"

namespace lupi {
namespace {

Trainer<SvmSettings> svm_trainer(PreparedSet& prepared, const CoordinateOptions& options,
                                 const SvmSettings& /*choices*/) {
  const KernelCoordinates& main = prepared.main(options);
  const auto fit = [&](const SampleNumbers& samples, const std::vector<SvmSettings>& settings, FitPurpose) {
    return svm_path(main.design().rows(samples), take(prepared.labels(), samples), prepared.classes(), settings);
  };
  return {.main = &main, .grid = {{"C", svm_costs(prepared)}}, .fit = fit};
}

double svm_seconds(const ProblemSize& size) { return hinge_seconds(size, /*solves=*/3); }

}  // namespace

std::vector<Method> svm_methods() {
  return {tuned_method({.name = "svm",
                        .help = "The baseline: an SVM on the main view alone",
                        .seconds = svm_seconds,
                        .role = MethodRole::baseline},
                       svm_trainer)};
}

}  // namespace lupi
