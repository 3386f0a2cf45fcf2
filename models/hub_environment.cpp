// The hub's settings, read from the variables and files that huggingface_hub reads.

#include <array>
#include <fstream>

#include "core/text.h"
#include "models/hub.h"

namespace lupi {
namespace {

/// The value of the first of these variables that has one.
std::string first_variable(std::initializer_list<const char*> names) {
  for (const char* const name : names) {
    if (std::string value = environment(name); !value.empty()) return value;
  }
  return "";
}

bool is_switched_on(std::string_view value) { return contains(std::array{"1", "on", "yes", "true"}, lower(value)); }

/// Replaces $NAME and ${NAME}, and leaves those that are not set.
std::string with_variables_expanded(std::string text) {
  constexpr std::string_view kNameCharacters = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";
  for (std::size_t dollar = text.find('$'); dollar != std::string::npos;) {
    const bool braced = text[dollar + 1] == '{';
    const std::size_t first = dollar + (braced ? 2 : 1);
    const std::size_t last = std::min(text.find_first_not_of(kNameCharacters, first), text.size());
    const std::string value = environment(text.substr(first, last - first).c_str());

    const bool known = !value.empty() && (!braced || text[last] == '}');
    if (known) text.replace(dollar, last - dollar + (braced ? 1 : 0), value);
    dollar = text.find('$', dollar + (known ? value.size() : 1));
  }
  return text;
}

/// The path that a variable names, or else `fallback`. No shell has read a value from a Dockerfile, a notebook or
/// a .env file, so `~` and other variables may still be in it.
fs::path path_variable(std::initializer_list<const char*> names, const fs::path& fallback) {
  std::string path = first_variable(names);
  if (path.empty()) path = fallback;
  if (path == "~" || path.starts_with("~/")) path.replace(0, 1, environment("HOME"));
  return with_variables_expanded(path);
}

/// Empty if there is none. The published weights need no token, so a file that cannot be read is no error.
std::string hub_token(const fs::path& home) {
  if (is_switched_on(environment("HF_HUB_DISABLE_IMPLICIT_TOKEN"))) return "";
  std::string token = first_variable({"HF_TOKEN", "HUGGING_FACE_HUB_TOKEN"});
  if (trim(token).empty()) {
    std::ifstream file(path_variable({"HF_TOKEN_PATH"}, home / "token"));
    file >> token;
  }
  std::erase_if(token, [](char c) { return c == '\r' || c == '\n'; });
  return std::string(trim(token));
}

}  // namespace

HubOptions HubOptions::from_environment() {
  const fs::path home = path_variable({"HF_HOME"}, user_cache_folder() / "huggingface");
  HubOptions options;
  options.cache = path_variable({"HF_HUB_CACHE", "HUGGINGFACE_HUB_CACHE"}, home / "hub");
  options.token = hub_token(home);
  options.offline = is_switched_on(first_variable({"HF_HUB_OFFLINE", "TRANSFORMERS_OFFLINE"}));

  if (const std::string endpoint = environment("HF_ENDPOINT"); !endpoint.empty()) options.endpoint = endpoint;
  while (options.endpoint.ends_with('/')) options.endpoint.pop_back();
  return options;
}

}  // namespace lupi
