#include "extract/unicode.h"

#include <utf8proc.h>

#include <algorithm>
#include <cstdlib>
#include <memory>
#include <optional>

#include "core/text.h"

namespace lupi {
namespace {

constexpr auto kCompose = static_cast<utf8proc_option_t>(UTF8PROC_STABLE | UTF8PROC_COMPOSE);
constexpr auto kFold =
    static_cast<utf8proc_option_t>(kCompose | UTF8PROC_COMPAT | UTF8PROC_CASEFOLD | UTF8PROC_IGNORE);

/// None if the text is not UTF-8.
std::optional<std::string> mapped(std::string_view text, utf8proc_option_t options) {
  utf8proc_uint8_t* result = nullptr;
  const utf8proc_ssize_t length =
      utf8proc_map(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &result, options);
  const std::unique_ptr<utf8proc_uint8_t, void (*)(void*)> owner(result, std::free);
  if (length < 0) return std::nullopt;
  return std::string(reinterpret_cast<const char*>(result), length);
}

/// Most names are, and a scan may see millions.
bool is_ascii(std::string_view text) {
  return std::ranges::all_of(text, [](unsigned char byte) { return byte < 0x80; });
}

}  // namespace

bool is_utf8(std::string_view text) { return is_ascii(text) || mapped(text, kCompose).has_value(); }

std::string composed(std::string_view text) {
  return is_ascii(text) ? std::string(text) : mapped(text, kCompose).value_or(std::string(text));
}

std::string case_folded(std::string_view text) {
  return is_ascii(text) ? lower(text) : mapped(text, kFold).value_or(std::string(text));
}

}  // namespace lupi
