#include "pipeline/evaluate/training_keys.h"

#include <unordered_map>

namespace lupi {
namespace {

void add_view(Hasher& hasher, const ItemFeatures& items) {
  hasher.add(bytes_of(items.view.x.data(), items.view.x.size())).add(items.rows_of).add(items.same_space);
  for (const Block& block : items.view.layout) hasher.add(block.kind).add(block.width);
}

}  // namespace

DataDigests::DataDigests(const Dataset& data) {
  // Sets are numbered by their first member, since their own numbers depend on the other sources.
  std::unordered_map<int, int> firsts;
  const auto renumbered = [&](Indices sets) {
    for (int& set : sets) set = firsts.try_emplace(set, static_cast<int>(firsts.size())).first->second;
    return sets;
  };
  Hasher hasher;
  add_view(hasher.add(learner_version()).add(data.item_labels.labels).add(renumbered(data.item_labels.sets)),
           data.main);
  main = hasher.digest();
  if (data.paired) add_view(hasher.add("paired"), *data.paired);
  for (const UnpairedItems& collection : data.unpaired)
    add_view(hasher.add(collection.labels).add(renumbered(collection.sets)), collection.items);
  if (const auto& attributes = data.attributes) {
    hasher.add(bytes_of(attributes->values.data(), attributes->values.size()))
        .add(attributes->labels)
        .add(attributes->predicted);
  }
  if (data.teacher) add_view(hasher.add("teacher"), *data.teacher);
  if (const auto& texts = data.class_texts) {
    hasher.add(bytes_of(texts->embeddings.data(), texts->embeddings.size()));
    hasher.add(texts->in_teacher_view).add(texts->first_column);
  }
  privileged = hasher.add(data.pair_within_class).digest();
}

TrainOptions train_options(const ExperimentConfig& config, const Method& method, int repeat) {
  return {.grid = config.methods.grid_of(method),
          .folds = config.methods.folds,
          .fold_repeats = config.methods.fold_repeats,
          .seed = training_seed(config.seed, repeat)};
}

Digest training_key(const DataDigests& data, const Variant& variant, const ExperimentConfig& config, int repeat) {
  const TrainOptions options = train_options(config, *variant.method, repeat);
  const bool reads_privileged =
      variant.kind != Variant::Kind::main_only && variant.method->needs.privileged != PrivilegedUse::none;

  Hasher hasher;
  hasher.add(reads_privileged ? data.privileged : data.main).add(variant.name);
  hasher.add(options.folds).add(options.fold_repeats).add(options.seed);
  for (const auto& [key, values] : options.grid) hasher.add(key).add(values);
  return hasher.add(config.methods.privileged_per_class.value_or(0)).digest();
}

}  // namespace lupi
