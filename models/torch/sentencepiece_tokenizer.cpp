#include "models/torch/sentencepiece_tokenizer.h"

#include <sentencepiece_processor.h>
#include <utf8proc.h>

#include <algorithm>
#include <array>

#include "core/error.h"

namespace lupi {
namespace {

std::u32string decode_utf8(std::string_view text) {
  std::u32string characters;
  while (!text.empty()) {
    utf8proc_int32_t character = 0;
    const utf8proc_ssize_t bytes =
        utf8proc_iterate(reinterpret_cast<const utf8proc_uint8_t*>(text.data()), std::ssize(text), &character);
    if (bytes < 0) fail("the text is not UTF-8");
    characters += static_cast<char32_t>(character);
    text.remove_prefix(bytes);
  }
  return characters;
}

std::string encode_utf8(const std::u32string& characters) {
  std::string text;
  for (const char32_t character : characters) {
    std::array<utf8proc_uint8_t, 4> bytes{};
    const utf8proc_ssize_t count = utf8proc_encode_char(static_cast<utf8proc_int32_t>(character), bytes.data());
    text.append(bytes.begin(), bytes.begin() + count);
  }
  return text;
}

bool has_case(char32_t character) {
  const auto code = static_cast<utf8proc_int32_t>(character);
  return utf8proc_islower(code) != 0 || utf8proc_isupper(code) != 0;
}

/// As Python's str.lower, which has two rules beyond one letter for another.
std::u32string lower_case(const std::u32string& text) {
  std::u32string lowered;
  for (std::size_t i = 0; i < text.size(); ++i) {
    const bool ends_word = i > 0 && has_case(text[i - 1]) && (i + 1 == text.size() || !has_case(text[i + 1]));
    if (text[i] == U'Σ' && ends_word) {
      lowered += U'ς';
    } else if (text[i] == U'İ') {
      lowered += U"i\u0307";  // The dot stays, as a combining mark.
    } else {
      lowered += static_cast<char32_t>(utf8proc_tolower(static_cast<utf8proc_int32_t>(text[i])));
    }
  }
  return lowered;
}

/// As Python's str.isspace.
bool is_white_space(char32_t character) {
  const utf8proc_property_t* const property = utf8proc_get_property(static_cast<utf8proc_int32_t>(character));
  return property->category == UTF8PROC_CATEGORY_ZS || property->bidi_class == UTF8PROC_BIDI_CLASS_WS ||
         property->bidi_class == UTF8PROC_BIDI_CLASS_B || property->bidi_class == UTF8PROC_BIDI_CLASS_S;
}

/// Without ASCII punctuation, and with a space for any white space. SentencePiece then merges runs of spaces.
std::u32string plain_words(std::u32string text) {
  constexpr std::u32string_view kPunctuation = UR"(!"#$%&'()*+,-./:;<=>?@[\]^_`{|}~)";
  std::erase_if(text,
                [&](char32_t character) { return kPunctuation.find(character) != std::u32string_view::npos; });
  std::ranges::replace_if(text, is_white_space, U' ');
  return text;
}

class SentencePieceTokenizer final : public Tokenizer {
 public:
  explicit SentencePieceTokenizer(const TokenizerSource& source) : style_(source.style), length_(source.length) {
    if (!processor_.Load(source.file.string()).ok()) fail("{} is not a SentencePiece model", source.file.string());

    padding_ = style_ == TokenizerStyle::siglip ? processor_.eos_id() : processor_.pad_id();
    if (processor_.eos_id() < 0 || padding_ < 0)
      fail("{} has no token for the end of a text, or none for padding", source.file.string());
  }

  TokenIds encode(std::string_view text) const override {
    std::u32string characters = lower_case(decode_utf8(text));
    if (style_ == TokenizerStyle::siglip) characters = plain_words(characters);
    const std::vector<int> pieces = processor_.EncodeAsIds(encode_utf8(characters));

    TokenIds ids(pieces.begin(), pieces.end());
    ids.resize(std::min(ids.size(), length_ - 1));
    ids.push_back(processor_.eos_id());
    ids.resize(length_, padding_);
    return ids;
  }

 private:
  sentencepiece::SentencePieceProcessor processor_;
  TokenizerStyle style_;
  std::size_t length_;
  int padding_ = 0;
};

}  // namespace

std::unique_ptr<Tokenizer> load_sentencepiece(const TokenizerSource& source) {
  return std::make_unique<SentencePieceTokenizer>(source);
}

}  // namespace lupi
