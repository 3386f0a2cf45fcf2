#include "pipeline/features/vocabulary_file.h"

namespace lupi {
namespace {

constexpr StoredFormat kVocabularyFormat{"lupi-vocabulary", 1};

}  // namespace

std::vector<TensorBytes> vocabulary_tensors(const Vocabulary& vocabulary, const std::string& prefix) {
  return {matrix_bytes(prefix + "centres", vocabulary.centres),
          matrix_bytes(prefix + "variances", vocabulary.variances),
          matrix_bytes(prefix + "weights", vocabulary.weights)};
}

std::shared_ptr<const Vocabulary> read_vocabulary(const SafetensorsFile& file, const std::string& prefix) {
  return std::make_shared<Vocabulary>(file.matrix<Features>(prefix + "centres"),
                                      file.matrix<Features>(prefix + "variances"),
                                      file.matrix<Features>(prefix + "weights"));
}

std::string encode_vocabulary(const Vocabulary& vocabulary) {
  return encode_safetensors(vocabulary_tensors(vocabulary), {}, kVocabularyFormat);
}

std::shared_ptr<const Vocabulary> read_vocabulary(const fs::path& path) {
  return read_vocabulary(SafetensorsFile(path, kVocabularyFormat), "");
}

}  // namespace lupi
