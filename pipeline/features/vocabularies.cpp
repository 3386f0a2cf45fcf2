#include "pipeline/features/vocabularies.h"

#include "extract/descriptors/bag_of_words.h"
#include "pipeline/features/vocabulary_file.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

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

class VocabularyFinder {
 public:
  VocabularyFinder(Cache& cache, Observer& observer)
      : store_(cache.store("vocabularies v1")), observer_(observer) {}

  /// Takes the part's vocabulary from its file or the cache, or else notes that it is to be learned.
  void look_up(const Source& source, const RecipePart& part) {
    const std::string name = vocabulary_name(part, input_kind(source.media));
    if (known_.contains(name)) return;
    known_[name] = part.vocabulary_file().empty() ? nullptr : read_vocabulary(part.vocabulary_file());
    if (known_[name]) return;

    const std::vector<const Input*> sample = vocabulary_sample(source);
    Hasher contents;
    for (const Input* const input : sample) contents.add(input->content);
    const std::string identity = vocabulary_identity(part, input_kind(source.media));
    const Missing missing{.name = name,
                          .key = Hasher().add(identity).add(contents.digest()).digest(),
                          .source_key = Hasher().add(identity).add(source.spec.path.native()).digest()};
    if (const auto bytes = store_.get(missing.key)) {
      known_[name] = read_vocabulary(MemoryFile(*bytes).path());
      return;
    }

    if (store_.get(missing.source_key)) {
      observer_.say(
          "extract: the files that the {0} vocabulary is learned from have changed, so every item is "
          "extracted again; {0}:vocabulary=FILE keeps an earlier one",
          part.type->name);
    }
    Batch& batch = batches_[contents.digest()];
    batch.sample = sample;
    batch.parts.push_back(part);
    batch.missing.push_back(missing);
  }

  void learn_missing() {
    for (const auto& [contents, batch] : batches_) {
      observer_.say("extract: learning the vocabulary of {} from {}", to_string(batch.parts),
                    counted(batch.sample.size(), "file"));
      const auto progress = observer_.begin("vocabulary", batch.sample.size());
      const std::vector<Vocabulary> learned =
          learn_vocabularies(batch.parts, batch.sample, [&] { progress->advance(1); });

      for (std::size_t i = 0; i < learned.size(); ++i) {
        known_[batch.missing[i].name] = std::make_shared<Vocabulary>(learned[i]);
        store_.put(batch.missing[i].key, encode_vocabulary(learned[i]));
        store_.put(batch.missing[i].source_key, "");
      }
    }
  }

  Vocabularies vocabularies_of(const Source& source) const {
    Vocabularies own;
    for (const RecipePart& part : source.recipe)
      own.push_back(part.needs_vocabulary() ? known_.at(vocabulary_name(part, input_kind(source.media))) : nullptr);
    return own;
  }

 private:
  struct Missing {
    std::string name;
    Digest key;
    Digest source_key;  ///< Of the cache's note that this source has had a vocabulary.
  };

  /// Vocabularies to learn from one sample, which is then read once for all of them.
  struct Batch {
    std::vector<const Input*> sample;
    Recipe parts;
    std::vector<Missing> missing;
  };

  Store& store_;
  Observer& observer_;
  std::map<std::string, std::shared_ptr<const Vocabulary>> known_;
  std::map<Digest, Batch> batches_;
};

}  // namespace

std::vector<Vocabularies> find_vocabularies(std::span<const Source> sources, Cache& cache, Observer& observer) {
  VocabularyFinder finder(cache, observer);
  for (const Source& source : sources) {
    for (const RecipePart& part : source.recipe) {
      if (part.needs_vocabulary()) finder.look_up(source, part);
    }
  }
  finder.learn_missing();

  std::vector<Vocabularies> all;
  all.reserve(sources.size());
  for (const Source& source : sources) all.push_back(finder.vocabularies_of(source));
  return all;
}

}  // namespace lupi
