#include "extract/descriptors/network_description.h"

#include "extract/descriptors/network_options.h"
#include "models/exported.h"
#include "models/family.h"
#include "models/hub_checkpoint.h"

namespace lupi {
namespace {

NetworkDescription describe_checkpoint(const RecipePart& part, const HubOptions& hub) {
  const Checkpoint& checkpoint = find_named(checkpoints(), part.type->name, "network");
  const auto options = parse_options(part.options, CheckpointOptions(checkpoint));
  const std::optional<Preprocessing> chosen =
      choose_preprocessing(checkpoint, options.preprocessing, options.weights);

  NetworkDescription description{.width = checkpoint.feature_width(),
                                 .preprocessing = chosen.value_or(checkpoint.preprocessing),
                                 .is_preprocessing_known = chosen.has_value(),
                                 .precision = options.precision,
                                 .source = NetworkSource{.name = checkpoint.name,
                                                         .family = checkpoint.family,
                                                         .config = checkpoint.config,
                                                         .picture_side = checkpoint.preprocessing.crop,
                                                         .layer = options.layer},
                                 .own_weights = options.weights,
                                 .published_id = checkpoint.weights.digest.hex(),
                                 .tokenizer_style = tokenizer_style(checkpoint.tokenizer.name)};
  if (!checkpoint.weights.repository.empty())
    description.fetch_published = [&checkpoint, hub] { return fetch(checkpoint.weights, hub); };
  if (checkpoint.has_text_side())
    description.fetch_tokenizer = [&checkpoint, hub] { return fetch(checkpoint.tokenizer, hub); };
  return description;
}

NetworkDescription describe_hub_checkpoint(const HubCheckpoint& checkpoint, const HubNetworkOptions& options) {
  const int side = checkpoint.preprocessing.crop;
  const layers::Graph graph =
      family_named(checkpoint.family).describe({.config = checkpoint.config, .picture_side = side});

  return {.width = static_cast<int>(graph.feature_width()),
          .preprocessing = checkpoint.preprocessing,
          .precision = options.precision,
          .source = NetworkSource{.name = options.repository,
                                  .family = checkpoint.family,
                                  .config = checkpoint.config,
                                  .picture_side = side},
          .config_files = checkpoint.files,
          .own_weights = options.weights};
}

NetworkDescription describe_hub_network(const RecipePart& part, const HubOptions& hub) {
  const auto options = parse_options<HubNetworkOptions>(part.options);
  if (!options.weights.empty()) {
    const std::optional<HubCheckpoint> carried = read_carried_checkpoint(options.weights, options.repository);
    if (carried) return describe_hub_checkpoint(*carried, options);
  }

  const HubRepository repository(options.repository, options.revision, hub);
  const HubCheckpoint checkpoint = read_hub_checkpoint(repository);
  NetworkDescription description = describe_hub_checkpoint(checkpoint, options);
  description.published_id = repository.commit();
  description.fetch_published = [repository] { return repository.fetch(kHubWeights); };

  // Progress is shown for the weights, and not for a tokenizer of a few megabytes that comes before them.
  HubOptions quiet = hub;
  quiet.on_progress = nullptr;
  const std::string tokenizer = find_tokenizer({repository.name(), repository.commit(), quiet}, checkpoint.family);
  if (!tokenizer.empty()) {
    description.fetch_tokenizer = [repository, tokenizer] { return repository.fetch(tokenizer); };
    description.tokenizer_style = tokenizer_style(tokenizer);
  }
  return description;
}

NetworkDescription describe_exported(const RecipePart& part) {
  const auto options = parse_options<ExportedOptions>(part.options);
  if (options.weights.empty() || !options.resize || !options.mean || !options.deviation) {
    fail<UsageError>(
        "an exported network needs its file and its preprocessing, as in "
        "exported:weights=net.pt2,resize=256,mean=0.485/0.456/0.406,std=0.229/0.224/0.225");
  }

  const ExportedModel model = read_exported(options.weights, /*with_tensors=*/false);
  if (*options.resize < model.side)
    fail<UsageError>("resize is {}, but the network takes {} pixels", *options.resize, model.side);

  return {.width = model.width,
          .preprocessing = {.resize = *options.resize,
                            .crop = model.side,
                            .filter = options.filter,
                            .mean = options.mean->values,
                            .deviation = options.deviation->values},
          .precision = options.precision,
          .own_weights = options.weights};
}

}  // namespace

NetworkSource NetworkDescription::source_with_weights() const {
  NetworkSource complete = source.value();
  complete.weights = weights();
  return complete;
}

NetworkDescription describe_network(const RecipePart& part, const HubOptions& hub) {
  if (part.type->name == kExportedRecipe) return describe_exported(part);
  if (part.type->name == kHubRecipe) return describe_hub_network(part, hub);
  return describe_checkpoint(part, hub);
}

void pin_hub_revision(RecipePart& part) {
  const auto options = parse_options<HubNetworkOptions>(part.options);
  const HubRepository repository(options.repository, options.revision, HubOptions::from_environment());
  part.options.set(find_named(part.type->options, "revision", "option"), repository.commit());
}

}  // namespace lupi
