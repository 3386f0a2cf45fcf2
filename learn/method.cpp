#include "learn/method.h"

#include "core/digest.h"
#include "core/error.h"
#include "learn/checks.h"
#include "learn/methods/registry.h"
#include "learn/set_trainer.h"

namespace lupi {

const std::vector<Method>& methods() {
  static const std::vector<Method> all = [] {
    std::vector<Method> list;
#define LUPI_APPEND_FAMILY(family) std::ranges::move(family(), std::back_inserter(list));
    LUPI_METHOD_FAMILIES(LUPI_APPEND_FAMILY)
#undef LUPI_APPEND_FAMILY
    return list;
  }();
  return all;
}

const Method& method_with(MethodRole role) { return *std::ranges::find(methods(), role, &Method::role); }

std::uint64_t training_seed(int seed, int repeat) { return Hasher().add(seed).add(repeat).digest().low; }

Grid checked_grid(const Method& method, const Grid& grid) {
  Grid checked;
  for (const auto& [key, values] : grid) {
    const auto same =
        std::ranges::find(method.options, name_key(key), [](const Option& one) { return name_key(one.name); });
    const Option& option =
        same != method.options.end() ? *same : find_named(method.options, key, "setting of " + method.name);
    if (values.empty()) fail<UsageError>("{}.{} needs a value", method.name, key);
    for (const std::string& value : values) checked[option.name].push_back(option.canonical(value));
  }
  return checked;
}

Fit train(std::string_view method, const TrainingSet& set, const TrainOptions& options) {
  const Method& found = find_named(methods(), method, "method");
  if (const auto unmet = unmet_requirement(found.needs, available_in(set)))
    fail<UsageError>("{} needs {}", method, unmet->what);

  TrainOptions checked = options;
  checked.grid = checked_grid(found, options.grid);
  check_training_set(set);
  return SetTrainer(set).train(found, checked);
}

}  // namespace lupi
