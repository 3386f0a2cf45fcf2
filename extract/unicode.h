#pragma once

#include <string>
#include <string_view>

namespace lupi {

bool is_utf8(std::string_view text);

/// Unicode's composed form, NFC: a Mac stores é as two code points, and a keyboard types one.
/// Text that is not UTF-8 comes back as it is.
std::string composed(std::string_view text);

/// The form under which typed words are the same word: without case, and with full-width and other variant
/// letters as plain ones.
std::string case_folded(std::string_view text);

}  // namespace lupi
