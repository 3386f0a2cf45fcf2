// The extractor that runs a network on pictures: a checkpoint from the registry, or the user's exported network.

#include "extract/descriptors/network_features.h"

#include "extract/descriptors/network_options.h"
#include "extract/descriptors/network_running.h"
#include "extract/descriptors/text_features.h"
#include "extract/media/network_input.h"
#include "extract/media/pictures.h"
#include "models/exported.h"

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

/// What is known of a network before it is loaded.
struct NetworkDescription {
  int width = 0;  ///< Of the feature.
  Preprocessing preprocessing{};
  bool is_preprocessing_known = true;  ///< If not, features may be read from the cache, and none may be computed.
  fs::path own_weights{};              ///< Empty where the published ones are used.
  HubFile published_weights{};
  Precision precision = Precision::float32;
  std::function<std::unique_ptr<Network>(const fs::path& weights, const Placement&)> load{};
};

const Checkpoint& checkpoint_of(const RecipePart& part) {
  return find_named(checkpoints(), part.type->name, "network");
}

NetworkDescription describe_checkpoint(const RecipePart& part) {
  const Checkpoint& checkpoint = checkpoint_of(part);
  const auto options = parse_options(part.options, CheckpointOptions(checkpoint));
  const std::optional<Preprocessing> chosen =
      choose_preprocessing(checkpoint, options.preprocessing, options.weights);

  const auto load = [&checkpoint, layer = options.layer](const fs::path& weights, const Placement& placement) {
    const NetworkSource source{.name = checkpoint.name,
                               .family = checkpoint.family,
                               .config = checkpoint.config,
                               .weights = weights,
                               .picture_side = checkpoint.preprocessing.crop,
                               .layer = layer};
    return load_network(source, placement);
  };
  return {.width = checkpoint.feature_width(),
          .preprocessing = chosen.value_or(checkpoint.preprocessing),
          .is_preprocessing_known = chosen.has_value(),
          .own_weights = options.weights,
          .published_weights = checkpoint.weights,
          .precision = options.precision,
          .load = load};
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
          .own_weights = options.weights,
          .precision = options.precision,
          .load = load_exported_network};
}

/// Pictures that wait for the network, which may come from several inputs.
struct PendingPictures {
  std::vector<float> pixels;
  std::vector<Outcome*> owners;  ///< For each picture, where its features go.
};

class NetworkFeatures final : public Extractor {
 public:
  NetworkFeatures(const RecipePart& part, const ExtractorContext& context, NetworkDescription description)
      : description_(std::move(description)), pictures_(picture_options(part)), context_(context) {
    const Digest weights =
        has_own_weights() ? context.file_digest(description_.own_weights) : description_.published_weights.digest;
    identity_ = fmt::format("{} weights={}", part.identity(context.kind), weights.hex());
  }

  std::string identity() const override { return identity_; }
  Block block() const override { return {FeatureKind::embedding, description_.width}; }

  void prepare() const override {
    require_known_preprocessing();
    weights();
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
  bool has_own_weights() const { return !description_.own_weights.empty(); }
  bool is_on_cpu() const { return context_.device == "cpu"; }
  std::size_t pictures_per_run() const { return is_on_cpu() ? kPicturesPerCpuRun : kPicturesPerGpuRun; }

  fs::path weights() const {
    return has_own_weights() ? description_.own_weights : fetch(description_.published_weights, context_.hub);
  }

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
    return *network_.get([&] { return description_.load(weights(), placement); });
  }

  NetworkDescription description_;
  PictureOptions pictures_;
  ExtractorContext context_;
  std::string identity_;
  LoadedOnce<std::unique_ptr<Network>> network_;
};

TextSideDescription describe_text_side(const RecipePart& part, const ExtractorContext& context) {
  const Checkpoint& checkpoint = checkpoint_of(part);
  if (!checkpoint.has_text_side()) fail<UsageError>("{} does not read text", checkpoint.name);
  const auto options = parse_options(part.options, CheckpointOptions(checkpoint));
  const Digest weights = options.weights.empty() ? checkpoint.weights.digest : context.file_digest(options.weights);
  const Placement placement{.device = context.device, .precision = options.precision};

  const auto download = [&checkpoint, part, hub = context.hub] {
    network_weights(part, hub);
    fetch(checkpoint.tokenizer, hub);
  };
  const auto load = [&checkpoint, part, placement, hub = context.hub] {
    const NetworkSource source{.name = checkpoint.name,
                               .family = checkpoint.family,
                               .config = checkpoint.config,
                               .weights = network_weights(part, hub)};
    return load_text_side(source, fetch(checkpoint.tokenizer, hub), tokenizer_style(checkpoint.tokenizer.name),
                          placement);
  };
  return {.identity = fmt::format("{} weights={} text", part.identity(InputKind::text), weights.hex()),
          .width = checkpoint.feature_width(),
          .download = download,
          .load = load};
}

std::unique_ptr<Extractor> make_checkpoint_features(const RecipePart& part, const ExtractorContext& context) {
  if (context.kind == InputKind::text) return make_text_features(describe_text_side(part, context), context.device);

  NetworkDescription description = describe_checkpoint(part);
  if (description.own_weights.empty() && description.published_weights.repository.empty())
    fail<UsageError>("{0} has no published weights to fetch; give yours with {0}:weights=FILE", part.type->name);
  return std::make_unique<NetworkFeatures>(part, context, std::move(description));
}

std::unique_ptr<Extractor> make_exported_features(const RecipePart& part, const ExtractorContext& context) {
  return std::make_unique<NetworkFeatures>(part, context, describe_exported(part));
}

/// None if the part is no network.
std::optional<NetworkDescription> describe_network(const RecipePart& part) {
  if (part.type->make == make_checkpoint_features) return describe_checkpoint(part);
  if (part.type->make == make_exported_features) return describe_exported(part);
  return std::nullopt;
}

}  // namespace

fs::path network_weights(const RecipePart& part, const HubOptions& hub) {
  if (part.type->make == make_exported_features) return parse_options<ExportedOptions>(part.options).weights;

  const Checkpoint& checkpoint = checkpoint_of(part);
  const auto options = parse_options(part.options, CheckpointOptions(checkpoint));
  return options.weights.empty() ? fetch(checkpoint.weights, hub) : options.weights;
}

std::optional<Preprocessing> network_preprocessing(const RecipePart& part) {
  const std::optional<NetworkDescription> description = describe_network(part);
  if (!description) return std::nullopt;
  return description->preprocessing;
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
                     .make = make_checkpoint_features});
  }
  types.push_back({.name = "exported",
                   .help = "Your own PyTorch network: its output, flattened",
                   .version = kNetworkVersion,
                   .reads = reads,
                   .options = declared_options<ExportedOptions>() + of_pictures,
                   .make = make_exported_features});
  return types;
}

}  // namespace lupi
