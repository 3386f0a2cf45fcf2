#include "pipeline/config/experiment.h"

namespace lupi {

const Strings& metric_names() {
  static const Strings names{"accuracy", "average-precision"};
  return names;
}

const Strings& device_names() {
  static const Strings names{"cpu", "cuda"};
  return names;
}

Grid MethodOptions::grid_of(const Method& method) const {
  const auto given_for = [&](const std::string& name) {
    return settings.contains(name) ? settings.at(name) : Grid();
  };
  const auto is_foreign = [&](const auto& entry) {
    return std::ranges::none_of(
        method.options, [&](const Option& option) { return name_key(option.name) == name_key(entry.first); });
  };
  Grid for_all = given_for(kAllMethods);
  std::erase_if(for_all, is_foreign);

  Grid own = checked_grid(method, given_for(method.name));
  own.merge(checked_grid(method, for_all));
  return own;
}

}  // namespace lupi
