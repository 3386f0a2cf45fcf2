#include "learn/methods/binary.h"
#include "learn/methods/registry.h"

namespace lupi {
namespace {

Trainer svm_trainer(PreparedSet& prepared, const Options& choices) {
  const KernelCoordinates& space = prepared.main(space_of(choices));
  return {.main = &space,
          .grid = {{"C", svm_costs(prepared)}},
          .fit = [&](const Indices& rows, const std::vector<Options>& settings, bool) {
            return svm_path(space.design().rows(rows), take(prepared.labels(), rows), prepared.classes(), settings);
          }};
}

}  // namespace

std::vector<Method> svm_methods() {
  return {tuned_method({"svm",
                        "The baseline: an SVM on the main view alone",
                        {},
                        {cost_option("C", "The weight of the hinge loss")},
                        {},
                        [](const ProblemSize& size) { return hinge_seconds(size, 3); },
                        MethodRole::baseline},
                       svm_trainer)};
}

}  // namespace lupi
