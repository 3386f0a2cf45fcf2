#include "models/hub_checkpoint.h"

#include "core/text.h"
#include "models/family.h"
#include "models/preprocessor_config.h"
#include "models/tokenizer.h"

namespace lupi {
namespace {

constexpr const char* kConfigFile = "config.json";
constexpr const char* kPreprocessorFile = "preprocessor_config.json";

bool is_from_timm(const NetworkConfig& config) { return config.has("architecture"); }

/// Throws unless lupi has that family.
std::string family_of(const NetworkConfig& config) {
  if (!is_from_timm(config)) return family_named(config.text("model_type")).name;

  // Their relatives, such as resnet50d and resnetblur50, can have the same tensors and other layers.
  constexpr std::array kPlainResnets{"resnet18",  "resnet26",  "resnet34", "resnet50",
                                     "resnet101", "resnet152", "resnet200"};
  const std::string architecture = config.text("architecture");
  const bool is_plain = contains(kPlainResnets, architecture) && config.section("model_args").settings.empty();
  return family_named(is_plain ? "timm_resnet" : "timm/" + architecture).name;
}

/// `text_of` gives the content of one of the checkpoint's files.
HubCheckpoint describe_from_files(const std::string& name, const std::function<std::string(const char*)>& text_of) {
  HubCheckpoint checkpoint;
  const auto settings_in = [&](const char* file) {
    checkpoint.files[file] = text_of(file);
    return parse_network_config(checkpoint.files[file], fmt::format("{} of {}", file, name));
  };

  checkpoint.config = settings_in(kConfigFile);
  checkpoint.family = family_of(checkpoint.config);

  const bool is_timm = is_from_timm(checkpoint.config);
  const NetworkConfig settings =
      is_timm ? checkpoint.config.section("pretrained_cfg") : settings_in(kPreprocessorFile);
  try {
    checkpoint.preprocessing =
        is_timm ? timm_preprocessing(settings) : transformers_preprocessing(settings, checkpoint.family);
  } catch (const Error& error) {
    fail(
        "cannot prepare pictures for {}: {}; save the network with torch.export.save, and give it as "
        "exported:weights=FILE",
        name, error.what());
  }
  return checkpoint;
}

}  // namespace

HubCheckpoint read_hub_checkpoint(const HubRepository& repository) {
  return describe_from_files(repository.name(),
                             [&](const char* file) { return read_file(repository.fetch(file)); });
}

std::optional<HubCheckpoint> read_carried_checkpoint(const fs::path& weights, const std::string& name) {
  const SafetensorsFile carrier(weights);
  if (!carrier.has_metadata(kConfigFile)) return std::nullopt;
  return describe_from_files(name, [&](const char* file) { return carrier.metadata(file); });
}

std::string find_tokenizer(const HubRepository& repository, const std::string& family) {
  if (family_named(family).describe_text == nullptr) return "";
  for (const char* const file : {kGemmaTokenizerFile, kSiglipTokenizerFile}) {
    if (repository.find(file)) return file;
  }
  return "";
}

}  // namespace lupi
