#pragma once

#include <cstdint>
#include <filesystem>
#include <string_view>
#include <vector>

namespace lupi {

using TokenIds = std::vector<std::int64_t>;

/// The two ways in which texts were prepared for SigLIP's training. Both lower-case the text.
enum class TokenizerStyle {
  siglip,  ///< Drops ASCII punctuation, and pads with the end token.
  gemma,   ///< Keeps punctuation and white space, and has a token for padding. SigLIP 2 uses it.
};

/// What transformers calls the SentencePiece model of each style.
inline constexpr const char* kSiglipTokenizerFile = "spiece.model";
inline constexpr const char* kGemmaTokenizerFile = "tokenizer.model";

inline TokenizerStyle tokenizer_style(std::string_view file_name) {
  return file_name == kSiglipTokenizerFile ? TokenizerStyle::siglip : TokenizerStyle::gemma;
}

struct TokenizerSource {
  std::filesystem::path file;  ///< A SentencePiece model.
  TokenizerStyle style = TokenizerStyle::gemma;
  std::int64_t length = 0;  ///< Of every text, in tokens.
};

/// Turns a text into the ids that transformers gives it. Several threads may use it at once.
class Tokenizer {
 public:
  virtual ~Tokenizer() = default;

  /// The text's tokens, cut short if need be, then the end token, then padding. Throws unless it is UTF-8.
  virtual TokenIds encode(std::string_view text) const = 0;
};

}  // namespace lupi
