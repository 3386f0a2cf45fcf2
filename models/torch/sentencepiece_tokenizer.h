#pragma once

#include <memory>

#include "models/tokenizer.h"

namespace lupi {

/// It is in the module so that a run without text never loads SentencePiece and its libraries.
std::unique_ptr<Tokenizer> load_sentencepiece(const TokenizerSource& source);

}  // namespace lupi
