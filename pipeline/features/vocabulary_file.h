#pragma once

#include "core/safetensors.h"
#include "extract/extractor.h"

namespace lupi {

/// The tensors of a vocabulary, with names that start with `prefix`.
std::vector<TensorBytes> vocabulary_tensors(const Vocabulary& vocabulary, const std::string& prefix = "");
std::shared_ptr<const Vocabulary> read_vocabulary(const SafetensorsFile& file, const std::string& prefix);

std::string encode_vocabulary(const Vocabulary& vocabulary);
std::shared_ptr<const Vocabulary> read_vocabulary(const fs::path& path);

}  // namespace lupi
