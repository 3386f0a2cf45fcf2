#include "extract/descriptors/network_features.h"

#include <mutex>

#include "extract/descriptors/preprocessing_choice.h"
#include "extract/descriptors/types.h"
#include "extract/media/network_input.h"
#include "extract/media/pictures.h"
#include "models/exported.h"
#include "models/network.h"

namespace lupi {
namespace {

constexpr int kNetworkVersion = 2;
constexpr std::size_t kPicturesPerRun = 8;

/// A JPEG decoded at this many times the network's resolution still gives features within cosine 0.999.
constexpr double kOversampling = 2.9;

/// Batches take turns on a GPU, so that its memory does not grow with the number of threads that prepare them.
std::mutex& device_turn() {
  static std::mutex turn;
  return turn;
}

/// One number, or one for each of red, green and blue, scaled from 0..1 to 0..255.
std::array<float, 3> channel_values(const Options& options, const std::string& name) {
  const Strings parts = split(options.text(name), '/');
  if (parts.size() != 1 && parts.size() != 3)
    fail<UsageError>("{} is '{}', but must be one number, or three as R/G/B", name, options.text(name));
  const Option number = Option::number(name, "", name == "std" ? 1e-6 : 0, 1, "");
  std::array<float, 3> values{};
  for (std::size_t c = 0; c < 3; ++c)
    values[c] = 255 * static_cast<float>(to_number(number.canonical(parts[c % parts.size()])).value_or(0));
  return values;
}

Architecture exported_architecture(const Options& options) {
  const ExportedModel model = read_exported(options.text("weights"), false);
  if (options.integer("resize") < model.side)
    fail<UsageError>("resize is {}, but the network takes {} pixels", options.integer("resize"), model.side);
  using Filter = Preprocessing::Filter;
  return {"exported",
          "",
          model.width,
          {},
          {options.integer("resize"), model.side,
           options.text("filter") == "bicubic" ? Filter::bicubic : Filter::bilinear, true, false,
           channel_values(options, "mean"), channel_values(options, "std")},
          {}};
}

class NetworkFeatures final : public Extractor {
 public:
  NetworkFeatures(const RecipePart& part, const ExtractorContext& context, Architecture architecture)
      : architecture_(std::move(architecture)),
        options_(part.options),
        pictures_(picture_options(part)),
        context_(context) {
    if (!options_.has("weights") && architecture_.weights.repository.empty()) {
      fail<UsageError>("{0} has no published weights to fetch; give yours with {0}:weights=FILE",
                       architecture_.name);
    }

    const Digest weights =
        options_.has("weights") ? context.file_digest(options_.text("weights")) : architecture_.weights.digest;
    identity_ = fmt::format("{} weights={}", part.identity(context.kind), weights.hex());

    const std::optional<Preprocessing> steps = choose_preprocessing(architecture_, options_);
    preprocessing_is_unknown_ = !steps;
    if (steps) architecture_.input = *steps;
  }

  std::string identity() const override { return identity_; }
  Block block() const override { return {FeatureKind::embedding, architecture_.width}; }
  void prepare() const override {
    require_known_preprocessing();
    weights();
  }
  std::size_t batch_size() const override {
    if (context_.kind != InputKind::image) return context_.kind == InputKind::video ? 3 : 1;
    return pictures_per_run();
  }

  std::vector<Outcome> extract(std::span<const Job> jobs) const override {
    const Preprocessing& steps = architecture_.input;
    const int least_side = steps.filter == Preprocessing::Filter::warp ? 0 : cvRound(kOversampling * steps.resize);
    std::vector<Outcome> outcomes(jobs.size());
    std::vector<float> pixels;
    std::vector<Outcome*> owners;
    const auto flush = [&] {
      if (owners.empty()) return;
      const std::vector<float> rows = run(pixels);
      for (std::size_t i = 0; i < owners.size(); ++i) {
        Features& kept = owners[i]->rows;
        kept.conservativeResize(kept.rows() + 1, architecture_.width);
        std::copy_n(&rows[i * architecture_.width], architecture_.width, &kept(kept.rows() - 1, 0));
      }
      pixels.clear();
      owners.clear();
    };
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      outcomes[i].problem = problem_of([&] {
        for_each_picture(*jobs[i].input, pictures_, least_side, [&](const Picture& picture) {
          append_network_input(picture, steps, pixels);
          owners.push_back(&outcomes[i]);
          if (owners.size() == pictures_per_run()) flush();
        });
      });
    }
    flush();
    return outcomes;
  }

 private:
  fs::path weights() const {
    return options_.has("weights") ? fs::path(options_.text("weights"))
                                   : fetch(architecture_.weights, context_.hub);
  }

  void require_known_preprocessing() const {
    if (!preprocessing_is_unknown_) return;
    fail<ExtractorError>(
        "{} does not say how its pictures were resized; add preprocessing=timm, preprocessing=torchvision or "
        "preprocessing=torchvision-v2 to the recipe",
        options_.text("weights"));
  }

  std::size_t pictures_per_run() const { return context_.device == "cpu" ? kPicturesPerRun : 8 * kPicturesPerRun; }

  std::vector<float> run(const std::vector<float>& pixels) const {
    try {
      const Network& loaded = network();  // First, so that a file of the wrong network is reported as that.
      require_known_preprocessing();
      std::unique_lock turn(device_turn(), std::defer_lock);
      if (context_.device != "cpu") turn.lock();
      return loaded.run(pixels, architecture_.input.crop);
    } catch (const Json::exception& error) {
      fail<ExtractorError>("{} is damaged: {:.200}", options_.text("weights"), error.what());
    } catch (const Error& error) {
      throw ExtractorError(error.what());
    }
  }

  /// Loaded on first use: a run that finds everything in the cache needs neither the weights nor LibTorch.
  const Network& network() const {
    const std::scoped_lock lock(loading_);
    if (failure_) std::rethrow_exception(failure_);
    if (network_) return *network_;
    try {
      network_ = load_network({architecture_.name, weights(), options_.has("layer") ? options_.text("layer") : "",
                               options_.text("precision"), context_.device});
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    return *network_;
  }

  Architecture architecture_;
  Options options_;
  PictureOptions pictures_;
  ExtractorContext context_;
  std::string identity_;
  bool preprocessing_is_unknown_ = false;
  mutable std::mutex loading_;
  mutable std::unique_ptr<Network> network_;
  mutable std::exception_ptr failure_;
};

std::unique_ptr<Extractor> make_network_features(const RecipePart& part, const ExtractorContext& context) {
  return std::make_unique<NetworkFeatures>(part, context, find_named(architectures(), part.type->name, "network"));
}

std::unique_ptr<Extractor> make_exported_features(const RecipePart& part, const ExtractorContext& context) {
  if (!std::ranges::all_of(Strings{"weights", "resize", "mean", "std"},
                           [&](const std::string& name) { return part.options.has(name); })) {
    fail<UsageError>(
        "an exported network needs its file and its preprocessing, as in "
        "exported:weights=net.pt2,resize=256,mean=0.485/0.456/0.406,std=0.229/0.224/0.225");
  }
  return std::make_unique<NetworkFeatures>(part, context, exported_architecture(part.options));
}

}  // namespace

fs::path network_weights(const RecipePart& part, const HubOptions& hub) {
  if (part.options.has("weights")) return part.options.text("weights");
  return fetch(find_named(architectures(), part.type->name, "network").weights, hub);
}

std::optional<Preprocessing> network_preprocessing(const RecipePart& part) {
  if (part.type->make == make_exported_features) return exported_architecture(part.options).input;
  if (part.type->make != make_network_features) return std::nullopt;
  const Architecture& architecture = find_named(architectures(), part.type->name, "network");
  return choose_preprocessing(architecture, part.options).value_or(architecture.input);
}

std::vector<ExtractorType> network_types() {
  const std::vector<InputKind> reads{InputKind::image, InputKind::video, InputKind::mesh};
  const OptionList shared =
      OptionList{Option::choice("precision", {"float32", "bf16", "fp16"}, "The type that the network runs in")} +
      declared_options<PictureOptions>();
  std::vector<ExtractorType> types;
  for (const Architecture& architecture : architectures()) {
    OptionList own{Option::path("weights", "A safetensors file, in place of the published weights")};
    if (!architecture.layers.empty()) own.push_back(Option::choice("layer", architecture.layers, "The feature"));
    own = own + preprocessing_options(architecture);
    types.push_back(
        {architecture.name, architecture.help, kNetworkVersion, reads, own + shared, make_network_features});
  }
  const OptionList stated{Option::path("weights", "A .pt2 file from torch.export.save"),
                          Option::integer("resize", "", 1, 4096,
                                          "The shorter side, before the centre is cut out at the network's size"),
                          Option::choice("filter", {"bilinear", "bicubic"}, "Pillow's filter for that"),
                          Option::text("mean", "", "Subtracted from values of 0 to 1, as R/G/B"),
                          Option::text("std", "", "What they are then divided by, as R/G/B")};
  types.push_back({"exported", "Your own PyTorch network: its output, flattened", kNetworkVersion, reads,
                   stated + shared, make_exported_features});
  return types;
}

}  // namespace lupi
