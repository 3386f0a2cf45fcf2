#include "pipeline/model/model_file.h"

#include <deque>

#include "core/json.h"
#include "extract/descriptors/network_features.h"
#include "pipeline/features/vocabulary_file.h"

namespace lupi {
namespace {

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
      part.set_weights_file(saved.embedded.back()->path());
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
    if (!part.weights_file().empty()) entry["weights_digest"] = digest_of_file(part.weights_file()).hex();
    if (saved.vocabularies[p])
      std::ranges::move(vocabulary_tensors(*saved.vocabularies[p], prefix), std::back_inserter(tensors));
    if (embed_weights && part.takes_weights()) {
      const std::string& bytes = networks.emplace_back(embeddable_weights(part, HubOptions::from_environment()));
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

SavedModel locate_weights(SavedModel saved, const fs::path& moved_to,
                          const std::function<Digest(const fs::path&)>& digest_file) {
  for (const auto& [number, digest] : saved.weight_digests) {
    RecipePart& part = saved.recipe[number];
    const fs::path file = moved_to.empty() ? part.weights_file() : moved_to;
    if (!fs::exists(file) || digest_file(file).hex() != digest) {
      fail("the model needs the weights that were in {}, and {} {}; give their path with --weights",
           part.weights_file().string(), file.string(), fs::exists(file) ? "holds others" : "does not exist");
    }
    part.set_weights_file(file);
  }
  return saved;
}

}  // namespace lupi
