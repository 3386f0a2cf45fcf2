#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <string>
#include <variant>

namespace lupi {

/// The settings in a checkpoint's config.json. A nested one has its path as its key: `vision_config/hidden_size`,
/// `depths/0`. Reading a setting that is absent, or of another type, throws.
struct NetworkConfig {
  using Setting = std::variant<bool, std::int64_t, double, std::string>;

  std::map<std::string, Setting> settings;

  /// A positive whole number.
  std::int64_t size(const std::string& key) const;
  double number(const std::string& key) const;
  bool flag(const std::string& key) const;
  std::string text(const std::string& key) const;
  bool has(const std::string& key) const { return settings.contains(key); }

  /// The settings nested under `name`, by their own keys.
  NetworkConfig section(const std::string& name) const;

  /// With `defaults` for the settings that it lacks. transformers leaves those at their defaults out of a file.
  NetworkConfig with_defaults(const NetworkConfig& defaults) const;
};

/// Reads a config.json. A setting that is null there is absent here.
NetworkConfig read_network_config(const std::filesystem::path& path);

/// The same from the text of such a file, which errors call `name`.
NetworkConfig parse_network_config(const std::string& text, const std::string& name);

}  // namespace lupi
