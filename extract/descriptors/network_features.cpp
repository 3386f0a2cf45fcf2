#include <mutex>

#include "extract/descriptors/types.h"
#include "extract/media/network_input.h"
#include "extract/media/pictures.h"
#include "models/network.h"

namespace lupi {
namespace {

constexpr std::size_t kPicturesPerRun = 8;

/// A JPEG decoded at this many times the network's resolution still gives features within cosine 0.999.
constexpr double kOversampling = 2.9;

class NetworkFeatures final : public Extractor {
 public:
  NetworkFeatures(const RecipePart& part, const ExtractorContext& context)
      : architecture_(find_named(architectures(), part.type->name, "network")),
        options_(part.options),
        context_(context) {
    if (!options_.has("weights") && architecture_.weights.repository.empty()) {
      fail<UsageError>("{0} has no published weights to fetch; give yours with {0}:weights=FILE",
                       architecture_.name);
    }
    const Digest weights =
        options_.has("weights") ? context.file_digest(options_.text("weights")) : architecture_.weights.digest;
    identity_ = fmt::format("{} weights={}", part.identity(context.kind), weights.hex());
  }

  std::string identity() const override { return identity_; }
  Block block() const override { return {FeatureKind::embedding, architecture_.width}; }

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
        for_each_picture(*jobs[i].input, options_, least_side, [&](const Picture& picture) {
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
  std::size_t pictures_per_run() const { return context_.device == "cpu" ? kPicturesPerRun : 8 * kPicturesPerRun; }

  std::vector<float> run(const std::vector<float>& pixels) const {
    try {
      return network().run(pixels, architecture_.input.crop);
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
      const fs::path weights =
          options_.has("weights") ? fs::path(options_.text("weights")) : fetch(architecture_.weights, context_.hub);
      network_ = load_network({architecture_.name, weights, options_.has("layer") ? options_.text("layer") : "",
                               options_.text("precision"), context_.device});
    } catch (...) {
      failure_ = std::current_exception();
      throw;
    }
    return *network_;
  }

  const Architecture& architecture_;
  Options options_;
  ExtractorContext context_;
  std::string identity_;
  mutable std::mutex loading_;
  mutable std::unique_ptr<Network> network_;
  mutable std::exception_ptr failure_;
};

std::unique_ptr<Extractor> make_network_features(const RecipePart& part, const ExtractorContext& context) {
  return std::make_unique<NetworkFeatures>(part, context);
}

}  // namespace

std::vector<ExtractorType> network_types() {
  std::vector<ExtractorType> types;
  for (const Architecture& architecture : architectures()) {
    OptionList options{
        Option::path("weights", "A safetensors file, in place of the published weights"),
        Option::choice("precision", {"float32", "bf16", "fp16"}, "The type that the network runs in")};
    if (!architecture.layers.empty())
      options.push_back(Option::choice("layer", architecture.layers, "The feature"));
    types.push_back({architecture.name,
                     architecture.help,
                     1,
                     {InputKind::image, InputKind::video, InputKind::mesh},
                     options + picture_options(),
                     make_network_features});
  }
  return types;
}

}  // namespace lupi
