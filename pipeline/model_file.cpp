#include "pipeline/model_file.h"

#include <deque>

#include "core/csv.h"
#include "core/json.h"
#include "models/catalog.h"
#include "pipeline/stages/vocabularies.h"

namespace lupi {
namespace {

fs::path weights_of(const RecipePart& part) {
  if (part.options.has("weights")) return part.options.text("weights");
  return fetch(find_named(architectures(), part.type->name, "network").weights, HubOptions::from_environment());
}

/// Version 1 of an extractor lacked these options, and did what these values ask for.
void migrate_from_version_1(RecipePart& part) {
  for (const auto& [name, value] : {std::pair("range", "unstretched"), {"preprocessing", "timm"}}) {
    if (part.options.declares(name)) part.options.set(find_named(part.type->options, name, "option"), value);
  }
}

void read_recipe(const SafetensorsFile& file, const Json& parts, SavedModel& saved) {
  for (const Json& entry : parts) {
    const ExtractorType& type = find_named(extractor_types(), entry.at("name").get<std::string>(), "recipe");
    // A later version of an extractor reads more files right, and gives the same features for ordinary ones.
    if (entry.at("version").get<int>() > type.version) {
      fail("{} needs version {} of {}, and this lupi has version {}; upgrade lupi", file.file().path().string(),
           entry["version"].dump(), type.name, type.version);
    }
    const std::size_t number = saved.recipe.size();
    const std::string prefix = fmt::format("recipe.{}.", number);
    RecipePart& part = saved.recipe.emplace_back(&type, Options(type.options));
    if (entry["version"] == 1) migrate_from_version_1(part);
    for (const auto& [key, value] : entry.at("options").items())
      part.options.set(find_named(type.options, key, "option"), value.get<std::string>());
    saved.vocabularies.push_back(part.needs_vocabulary() ? read_vocabulary(file, prefix) : nullptr);
    if (file.entries().contains(prefix + "network")) {
      saved.embedded.push_back(std::make_shared<MemoryFile>(file.bytes(prefix + "network")));
      part.options.set(find_named(type.options, "weights", "option"), saved.embedded.back()->path().string());
    } else if (entry.contains("weights_digest")) {
      saved.weight_digests[number] = entry["weights_digest"];
    }
  }
}

}  // namespace

std::string encode_model(const SavedModel& saved, bool embed_weights) {
  std::vector<TensorBytes> tensors;
  Json json{{"media", name_of(saved.media)}};
  std::deque<std::string> networks;
  for (std::size_t p = 0; p < saved.recipe.size(); ++p) {
    const RecipePart& part = saved.recipe[p];
    const std::string prefix = fmt::format("recipe.{}.", p);
    Json entry{{"name", part.type->name}, {"version", part.type->version}, {"options", Json::object()}};
    for (const Option& option : part.type->options) {
      if (part.options.has(option.name) && option.name != "vocabulary")
        entry["options"][option.name] = part.options.text(option.name);
    }
    if (part.options.has("weights")) entry["weights_digest"] = digest_of_file(weights_of(part)).hex();
    if (saved.vocabularies[p])
      std::ranges::move(vocabulary_tensors(*saved.vocabularies[p], prefix), std::back_inserter(tensors));
    if (embed_weights && part.options.declares("weights")) {
      const std::string& bytes = networks.emplace_back(read_file(weights_of(part)));
      tensors.push_back({prefix + "network", "U8", {std::ssize(bytes)}, bytes});
    }
    json["recipe"].push_back(entry);
  }
  return encode_classifier(saved.classifier, std::move(json), std::move(tensors));
}

SavedModel read_model(const fs::path& path) {
  SavedModel saved;
  saved.classifier = read_classifier(path, [&](const SafetensorsFile& file, const Json& json) {
    saved.media = media_named(json.at("media").get<std::string>());
    read_recipe(file, json.at("recipe"), saved);
  });
  if (saved.recipe.empty()) fail("{} is damaged: it has no recipe", path.string());
  return saved;
}

std::string predictions_csv(const Classifier& saved, const ItemFeatures& features, const Indices& items,
                            const Strings& ids, double min_score) {
  const Matrix probabilities = saved.model.probabilities(score_items(saved.model, features, items));
  std::string text = "id,label,score\n";
  for (Index i = 0; i < probabilities.rows(); ++i) {
    Index best = 0;
    const double score = probabilities.row(i).maxCoeff(&best);
    text += csv_line({ids[i], score >= min_score ? saved.classes[best] : "", fmt::format("{:.6f}", score)});
  }
  return text;
}

}  // namespace lupi
