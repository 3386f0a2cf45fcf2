#include "models/network_config.h"

#include "core/error.h"

namespace lupi {
namespace {

/// Beyond the sizes of any network, and small enough that a product of three cannot overflow.
constexpr std::int64_t kLargestSize = 1 << 20;

/// Null unless there is such a setting, of this type.
template <class Type>
const Type* find_setting(const NetworkConfig& config, const std::string& key) {
  const auto found = config.settings.find(key);
  return found == config.settings.end() ? nullptr : std::get_if<Type>(&found->second);
}

template <class Type>
Type required_setting(const NetworkConfig& config, const std::string& key, std::string_view type) {
  const Type* const setting = find_setting<Type>(config, key);
  if (setting == nullptr) fail("the network's config must have '{}', as {}", key, type);
  return *setting;
}

}  // namespace

std::int64_t NetworkConfig::size(const std::string& key) const {
  const auto value = required_setting<std::int64_t>(*this, key, "a whole number");
  if (value < 1 || value > kLargestSize)
    fail("'{}' is {} in the network's config, but must be from 1 to {}", key, value, kLargestSize);
  return value;
}

double NetworkConfig::number(const std::string& key) const {
  if (const auto* const whole = find_setting<std::int64_t>(*this, key)) return static_cast<double>(*whole);
  return required_setting<double>(*this, key, "a number");
}

bool NetworkConfig::flag(const std::string& key) const {
  return required_setting<bool>(*this, key, "true or false");
}

std::string NetworkConfig::text(const std::string& key) const {
  return required_setting<std::string>(*this, key, "text");
}

NetworkConfig NetworkConfig::section(const std::string& name) const {
  const std::string prefix = name + "/";
  NetworkConfig nested;
  for (const auto& [key, value] : settings) {
    if (key.starts_with(prefix)) nested.settings[key.substr(prefix.size())] = value;
  }
  return nested;
}

NetworkConfig NetworkConfig::with_defaults(const NetworkConfig& defaults) const {
  NetworkConfig complete = *this;
  complete.settings.insert(defaults.settings.begin(), defaults.settings.end());
  return complete;
}

}  // namespace lupi
