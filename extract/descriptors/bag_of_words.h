#pragma once

#include "extract/recipe.h"

namespace lupi {

/// A vocabulary is learned from at most this many inputs.
inline constexpr std::size_t kVocabularyInputs = 120;

/// Text that differs whenever the vocabulary learned from the same inputs would.
std::string vocabulary_identity(const RecipePart& part, InputKind kind);

/// Text that is equal for parts that share a vocabulary, as those with the same features must.
std::string vocabulary_name(const RecipePart& part, InputKind kind);

/// A vocabulary for each part, from a sample of the inputs' descriptors. Inputs that cannot be read are passed
/// over. `on_input` is called once for each input, from any thread.
std::vector<Vocabulary> learn_vocabularies(const Recipe& parts, const std::vector<const Input*>& inputs,
                                           const std::function<void()>& on_input);

/// A vocabulary of the size that the part would learn, for planning.
Vocabulary blank_vocabulary(const RecipePart& part);

std::unique_ptr<Extractor> make_bag_of_words(const RecipePart& part, const ExtractorContext& context);

}  // namespace lupi
