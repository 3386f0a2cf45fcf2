// Apart from network_config.cpp, which lupi_check_networks builds without a JSON library.

#include "core/files.h"
#include "core/json.h"
#include "models/network_config.h"

namespace lupi {

NetworkConfig read_network_config(const fs::path& path) {
  return parse_network_config(read_file(path), path.string());
}

NetworkConfig parse_network_config(const std::string& text, const std::string& name) {
  const Json document = parse_json(text, name);
  if (!document.is_object() || document.empty()) fail("{} holds no settings", name);

  NetworkConfig config;
  const Json by_pointer = document.flatten();
  for (const auto& [pointer, value] : by_pointer.items()) {
    const std::string key = pointer.substr(1);  // A JSON pointer starts with a slash.
    if (value.is_boolean()) config.settings[key] = value.get<bool>();
    if (value.is_number_integer()) config.settings[key] = value.get<std::int64_t>();
    if (value.is_number_float()) config.settings[key] = value.get<double>();
    if (value.is_string()) config.settings[key] = value.get<std::string>();
  }
  return config;
}

}  // namespace lupi
