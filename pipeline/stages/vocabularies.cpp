#include "pipeline/stages/vocabularies.h"

#include "extract/descriptors/bag_of_words.h"
#include "pipeline/console.h"
#include "pipeline/stages/extraction.h"

namespace lupi {
namespace {

constexpr StoredFormat kVocabularyFormat{"lupi-vocabulary", 1};

/// The inputs with the lowest content hashes, outside any given test set. Labels and order play no part.
std::vector<const Input*> vocabulary_sample(const Source& source) {
  std::map<Digest, const Input*> lowest;
  for (const Item& item : source.items) {
    for (const Input& input : item.inputs) {
      if (!item.test && input.content != Digest()) lowest.try_emplace(input.content, &input);
      if (lowest.size() > kVocabularyInputs) lowest.erase(std::prev(lowest.end()));
    }
  }
  if (lowest.empty()) fail("{} has no readable file to learn a vocabulary from", source.spec.path.string());
  std::vector<const Input*> sample;
  sample.reserve(lowest.size());
  for (const auto& [content, input] : lowest) sample.push_back(input);
  return sample;
}

/// Vocabularies to learn from one sample, which is then read once for all of them.
struct Lesson {
  std::vector<const Input*> sample;
  Recipe parts;
  Strings identities;
};

using NamedVocabularies = std::map<std::string, std::shared_ptr<const Vocabulary>>;

/// The vocabulary of each part of a source's recipe. Each part is told which one it has.
Vocabularies assign_vocabularies(Source& source, const NamedVocabularies& known) {
  Vocabularies own(source.recipe.size());
  for (std::size_t p = 0; p < own.size(); ++p) {
    RecipePart& part = source.recipe[p];
    if (!part.needs_vocabulary()) continue;
    own[p] = known.at(vocabulary_name(part, input_kind(source.media)));
    part.vocabulary = own[p]->digest();
  }
  return own;
}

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

std::vector<Vocabularies> Extraction::find_vocabularies() {
  Store& store = cache_.store("vocabularies v1");
  NamedVocabularies known;
  std::map<std::string, std::pair<Digest, Digest>>
      keys;  // Of the vocabulary, and of the note that its source had one.
  std::map<Digest, Lesson> lessons;
  for (const Source& source : sources_) {
    for (const RecipePart& part : source.recipe) {
      const std::string name = vocabulary_name(part, input_kind(source.media));
      if (!part.needs_vocabulary() || !known.try_emplace(name).second) continue;
      if (part.options.has("vocabulary")) {
        known[name] = read_vocabulary(name);
        continue;
      }
      const std::vector<const Input*> sample = vocabulary_sample(source);
      Hasher contents;
      for (const Input* const input : sample) contents.add(input->content);
      const std::string identity = vocabulary_identity(part, input_kind(source.media));
      keys[name] = {Hasher().add(identity).add(contents.digest()).digest(),
                    Hasher().add(identity).add(source.spec.path.native()).digest()};
      if (const auto bytes = store.get(keys[name].first)) {
        known[name] = read_vocabulary(MemoryFile(*bytes).path());
        continue;
      }
      if (store.get(keys[name].second)) {
        say("extract: the files that the {} vocabulary is learned from have changed, so every item is extracted "
            "again; "
            "{}:vocabulary=FILE keeps an earlier one",
            part.type->name, part.type->name);
      }
      Lesson& lesson = lessons.try_emplace(contents.digest(), sample).first->second;
      lesson.parts.push_back(part);
      lesson.identities.push_back(name);
    }
  }
  for (const auto& [contents, lesson] : lessons) {
    say("extract: learning the vocabulary of {} from {}", to_string(lesson.parts),
        counted(lesson.sample.size(), "file"));
    Progress progress("vocabulary", lesson.sample.size());
    const std::vector<Vocabulary> learned =
        learn_vocabularies(lesson.parts, lesson.sample, [&] { progress.advance(); });
    for (std::size_t i = 0; i < learned.size(); ++i) {
      const std::string& name = lesson.identities[i];
      known[name] = std::make_shared<Vocabulary>(learned[i]);
      store.put(keys[name].first, encode_vocabulary(learned[i]));
      store.put(keys[name].second, "");
    }
  }

  std::vector<Vocabularies> all;
  all.reserve(sources_.size());
  for (Source& source : sources_) all.push_back(assign_vocabularies(source, known));
  return all;
}

}  // namespace lupi
