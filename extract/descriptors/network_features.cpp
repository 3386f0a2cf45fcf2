// The extractor that runs a network on pictures: a checkpoint from the registry or the hub, or the user's exported
// network.

#include "extract/descriptors/network_features.h"

#include "extract/descriptors/network_description.h"
#include "extract/descriptors/network_options.h"
#include "extract/descriptors/network_running.h"
#include "extract/descriptors/text_features.h"
#include "extract/media/network_input.h"
#include "extract/media/pictures.h"

namespace lupi {
namespace {

constexpr int kNetworkVersion = 2;

// The pictures that a network takes at once. A GPU needs many to be kept busy.
constexpr std::size_t kPicturesPerCpuRun = 8;
constexpr std::size_t kPicturesPerGpuRun = 64;

/// At five frames each, three videos fill about two runs on a CPU. A mesh has enough views by itself.
constexpr std::size_t kVideosPerBatch = 3;

/// A JPEG decoded at this many times the network's resolution still gives features within cosine 0.999.
constexpr double kOversampling = 2.9;

/// Pictures that wait for the network, which may come from several inputs.
struct PendingPictures {
  std::vector<float> pixels;
  std::vector<Outcome*> owners;  ///< For each picture, where its features go.
};

class NetworkFeatures final : public Extractor {
 public:
  NetworkFeatures(NetworkDescription description, std::string identity, PictureOptions pictures,
                  ExtractorContext context)
      : description_(std::move(description)),
        pictures_(std::move(pictures)),
        context_(std::move(context)),
        identity_(std::move(identity)) {}

  std::string identity() const override { return identity_; }
  Block block() const override { return {FeatureKind::embedding, description_.width}; }

  void prepare() const override {
    require_known_preprocessing();
    description_.weights();
  }

  std::size_t batch_size() const override {
    if (context_.kind == InputKind::image) return pictures_per_run();
    return context_.kind == InputKind::video ? kVideosPerBatch : 1;
  }

  std::vector<Outcome> extract(std::span<const Job> jobs) const override {
    const Preprocessing& steps = description_.preprocessing;
    // Warping does not antialias, so its result would change with the size at which a picture is decoded.
    const int least_side = steps.filter == Preprocessing::Filter::warp ? 0 : cvRound(kOversampling * steps.resize);

    std::vector<Outcome> outcomes(jobs.size());
    PendingPictures pending;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const auto add_picture = [&](const Picture& picture) {
        append_network_input(picture, steps, pending.pixels);
        pending.owners.push_back(&outcomes[i]);
        if (pending.owners.size() == pictures_per_run()) flush(pending);
      };
      outcomes[i].problem =
          problem_of([&] { for_each_picture(*jobs[i].input, pictures_, least_side, add_picture); });
    }
    flush(pending);
    return outcomes;
  }

 private:
  bool is_on_cpu() const { return context_.device == "cpu"; }
  std::size_t pictures_per_run() const { return is_on_cpu() ? kPicturesPerCpuRun : kPicturesPerGpuRun; }

  void require_known_preprocessing() const {
    if (description_.is_preprocessing_known) return;
    fail<ExtractorError>(
        "{} does not say how its pictures were resized; add preprocessing=timm, preprocessing=torchvision or "
        "preprocessing=torchvision-v2 to the recipe",
        description_.own_weights.string());
  }

  /// Runs the network on the pending pictures, and adds a row to the owner of each.
  void flush(PendingPictures& pending) const {
    if (pending.owners.empty()) return;
    const std::vector<float> features = run(pending.pixels);

    const int width = description_.width;
    for (std::size_t i = 0; i < pending.owners.size(); ++i) {
      Features& rows = pending.owners[i]->rows;
      rows.conservativeResize(rows.rows() + 1, width);
      std::copy_n(&features[i * width], width, &rows(rows.rows() - 1, 0));
    }

    pending.pixels.clear();
    pending.owners.clear();
  }

  /// Whatever goes wrong here is a fault of the network, and not of one input.
  std::vector<float> run(const std::vector<float>& pixels) const {
    try {
      const Network& loaded = network();  // First, so that a file of the wrong network is reported as that.
      require_known_preprocessing();

      const std::unique_lock turn = wait_for_device(context_.device);
      return loaded.run(pixels, description_.preprocessing.crop);
    } catch (const Json::exception& error) {
      fail<ExtractorError>("{} is damaged: {:.200}", description_.own_weights.string(), error.what());
    } catch (const Error& error) {
      throw ExtractorError(error.what());
    }
  }

  const Network& network() const {
    const Placement placement{.device = context_.device, .precision = description_.precision};
    return *network_.get([&] {
      if (!description_.source) return load_exported_network(description_.weights(), placement);
      return load_network(description_.source_with_weights(), placement);
    });
  }

  NetworkDescription description_;
  PictureOptions pictures_;
  ExtractorContext context_;
  std::string identity_;
  LoadedOnce<std::unique_ptr<Network>> network_;
};

std::unique_ptr<Extractor> make_network_features(const RecipePart& part, const ExtractorContext& context) {
  NetworkDescription description = describe_network(part, context.hub);
  const bool has_own_weights = !description.own_weights.empty();
  if (!has_own_weights && !description.fetch_published)
    fail<UsageError>("{0} has no published weights to fetch; give yours with {0}:weights=FILE", part.type->name);

  const std::string weights =
      has_own_weights ? context.file_digest(description.own_weights).hex() : description.published_id;
  const std::string identity = fmt::format("{} weights={}", part.identity(context.kind), weights);
  if (context.kind != InputKind::text)
    return std::make_unique<NetworkFeatures>(std::move(description), identity, picture_options(part), context);

  if (!description.fetch_tokenizer) fail<UsageError>("{} does not read text", part.to_string());
  return make_text_features(std::move(description), identity + " text", context.device);
}

bool hub_network_reads_text(const RecipePart& part) {
  return describe_network(part, HubOptions::from_environment()).fetch_tokenizer != nullptr;
}

}  // namespace

std::string embeddable_weights(const RecipePart& part, const HubOptions& hub) {
  const NetworkDescription description = describe_network(part, hub);
  if (!description.source) return read_file(description.weights());
  return encode_picture_weights(description.source_with_weights(), description.config_files);
}

std::optional<Preprocessing> network_preprocessing(const RecipePart& part) {
  if (part.type->make != make_network_features) return std::nullopt;
  return describe_network(part, HubOptions::from_environment()).preprocessing;
}

extern std::vector<ExtractorType> network_types() {
  const std::vector<InputKind> reads{InputKind::image, InputKind::video, InputKind::mesh};
  const std::vector<InputKind> reads_text_too{InputKind::image, InputKind::video, InputKind::mesh, InputKind::text};
  const OptionList of_pictures = declared_options<PictureOptions>();

  std::vector<ExtractorType> types;
  for (const Checkpoint& checkpoint : checkpoints()) {
    types.push_back({.name = checkpoint.name,
                     .help = checkpoint.help,
                     .version = kNetworkVersion,
                     .reads = checkpoint.has_text_side() ? reads_text_too : reads,
                     .options = declared_options(CheckpointOptions(checkpoint)) + of_pictures,
                     .make = make_network_features});
  }
  types.push_back({.name = kHubRecipe,
                   .help = "Any DINOv2, SigLIP, CLIP, ViT or ResNet on the hub. Needs repo=OWNER/NAME",
                   .version = kNetworkVersion,
                   .reads = reads_text_too,
                   .options = declared_options<HubNetworkOptions>() + of_pictures,
                   .make = make_network_features,
                   .pin = pin_hub_revision,
                   .part_reads_text = hub_network_reads_text});
  types.push_back({.name = kExportedRecipe,
                   .help = "Your own PyTorch network: its output, flattened",
                   .version = kNetworkVersion,
                   .reads = reads,
                   .options = declared_options<ExportedOptions>() + of_pictures,
                   .make = make_network_features});
  return types;
}

}  // namespace lupi
