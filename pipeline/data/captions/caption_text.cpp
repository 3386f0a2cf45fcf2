#include "pipeline/data/captions/caption_text.h"

#include <boost/locale/encoding_utf.hpp>

#include "extract/unicode.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

/// Several times what a network's text side reads: SigLIP takes 64 tokens.
constexpr std::size_t kLongestCaptionBytes = 1000;
/// With more lines than this, a file is a document, and would outweigh the other items.
constexpr std::size_t kMostCaptionsOfItem = 100;

std::string utf8_of_utf16(std::string_view bytes, bool big_endian) {
  std::u16string units;
  for (std::size_t i = 0; i + 1 < bytes.size(); i += 2) {
    const auto high = static_cast<unsigned char>(bytes[big_endian ? i : i + 1]);
    const auto low = static_cast<unsigned char>(bytes[big_endian ? i + 1 : i]);
    units.push_back(static_cast<char16_t>(high << 8U | low));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

/// Windows-1252 is the first 256 code points of Unicode, but for the 32 from 0x80 on.
std::string utf8_of_windows_1252(std::string_view bytes) {
  constexpr std::u16string_view kFrom0x80 = u"€\uFFFD‚ƒ„…†‡ˆ‰Š‹Œ\uFFFDŽ\uFFFD\uFFFD‘’“”•–—˜™š›œ\uFFFDžŸ";
  std::u16string units;
  for (const unsigned char byte : bytes) {
    const bool differs = byte >= 0x80 && byte < 0x80 + kFrom0x80.size();
    units.push_back(differs ? kFrom0x80[byte - 0x80] : static_cast<char16_t>(byte));
  }
  return boost::locale::conv::utf_to_utf<char>(units);
}

/// Western words have an accent here and there. The code pages of other scripts leave ASCII for whole words.
bool could_be_western(std::string_view bytes) {
  constexpr int kRunOfAnotherScript = 4;
  int run = 0;
  for (const unsigned char byte : bytes) {
    run = byte >= 0x80 ? run + 1 : 0;
    if (run == kRunOfAnotherScript) return false;
  }
  return true;
}

/// At the start of a character: UTF-8's continuation bytes are 10xxxxxx.
void shorten_caption(std::string& caption) {
  std::size_t end = kLongestCaptionBytes;
  while (end > 0 && (static_cast<unsigned char>(caption[end]) & 0xC0U) == 0x80U) --end;
  caption.resize(end);
}

}  // namespace

std::string decode_captions(std::string_view bytes, const std::string& name) {
  constexpr std::string_view kUtf8Mark = "\xEF\xBB\xBF";
  const bool big_endian = bytes.starts_with("\xFE\xFF");
  std::string text;
  if (big_endian || bytes.starts_with("\xFF\xFE")) {
    text = utf8_of_utf16(bytes, big_endian);
  } else if (!is_utf8(bytes) && !bytes.starts_with(kUtf8Mark) && could_be_western(bytes)) {
    text = utf8_of_windows_1252(bytes);
  } else {
    text = bytes;
  }

  if (!is_utf8(text) || contains(text, '\0'))
    fail("{}: the encoding is not UTF-8, UTF-16 or Windows-1252; save the file as UTF-8 text", name);
  if (text.starts_with(kUtf8Mark)) text.erase(0, kUtf8Mark.size());
  return text;
}

void CaptionCollector::add(std::string_view text, Item& item) {
  for (const std::string_view line : lines_of(text)) {
    const std::vector<std::string_view> words = words_of(line);
    if (words.empty()) continue;
    if (item.inputs.size() == kMostCaptionsOfItem) {
      ++surplus_;
      continue;
    }

    std::string caption = composed(join({words.begin(), words.end()}, " "));
    if (caption.size() > kLongestCaptionBytes) {
      shorten_caption(caption);
      ++shortened_;
    }
    item.inputs.push_back({.kind = InputKind::text, .text = std::move(caption)});
  }
}

void CaptionCollector::finish(Source& source) const {
  const std::size_t blank = std::erase_if(source.items, [](const Item& item) { return item.inputs.empty(); });
  if (blank > 0 && source.items.empty()) fail("the captions in {} are all blank", source.spec.path.string());

  if (blank > 0)
    source.notes.push_back(fmt::format("left out, being blank: the texts of {}", counted(blank, "item")));
  if (shortened_ > 0) {
    source.notes.push_back(
        fmt::format("cut to the limit of {} bytes: {}", kLongestCaptionBytes, counted(shortened_, "caption")));
  }
  if (surplus_ > 0) {
    source.notes.push_back(fmt::format("left out, being over the limit of {} for an item: {}", kMostCaptionsOfItem,
                                       counted(surplus_, "caption")));
  }
}

}  // namespace lupi
