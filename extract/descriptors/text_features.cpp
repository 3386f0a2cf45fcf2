#include "extract/descriptors/text_features.h"

#include "extract/descriptors/network_running.h"

namespace lupi {
namespace {

/// Enough that reading the weights takes little of a run's time.
constexpr std::size_t kTextsPerRun = 8;

class TextFeatures final : public Extractor {
 public:
  TextFeatures(NetworkDescription description, std::string identity, std::string device)
      : description_(std::move(description)), identity_(std::move(identity)), device_(std::move(device)) {}

  std::string identity() const override { return identity_; }
  Block block() const override { return {FeatureKind::embedding, description_.width}; }
  std::size_t batch_size() const override { return kTextsPerRun; }

  void prepare() const override {
    description_.weights();
    description_.fetch_tokenizer();
  }

  std::vector<Outcome> extract(std::span<const Job> jobs) const override {
    std::vector<Outcome> outcomes(jobs.size());
    try {
      for (std::size_t first = 0; first < jobs.size(); first += kTextsPerRun) {
        const std::size_t count = std::min(kTextsPerRun, jobs.size() - first);
        run(jobs.subspan(first, count), std::span(outcomes).subspan(first, count));
      }
    } catch (const Error& error) {
      throw ExtractorError(error.what());  // A fault of one text is in its outcome, so this is the network's.
    }
    return outcomes;
  }

 private:
  TextSide load() const {
    const NetworkSource source = description_.source_with_weights();
    return load_text_side(source, description_.fetch_tokenizer(), description_.tokenizer_style,
                          {.device = device_, .precision = description_.precision});
  }

  void run(std::span<const Job> jobs, std::span<Outcome> outcomes) const {
    const TextSide& side = side_.get([&] { return load(); });

    TokenIds batch;
    std::vector<Outcome*> owners;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      outcomes[i].problem = problem_of([&] {
        const TokenIds ids = side.tokenizer->encode(jobs[i].input->text);
        batch.insert(batch.end(), ids.begin(), ids.end());
        owners.push_back(&outcomes[i]);
      });
    }
    if (owners.empty()) return;

    const std::unique_lock turn = wait_for_device(device_);
    const std::vector<float> features = side.tower->run_on_tokens(batch, std::ssize(batch) / std::ssize(owners));

    const int width = description_.width;
    for (std::size_t i = 0; i < owners.size(); ++i)
      owners[i]->rows = Eigen::Map<const Features>(&features[i * width], 1, width);
  }

  NetworkDescription description_;
  std::string identity_;
  std::string device_;
  LoadedOnce<TextSide> side_;
};

}  // namespace

std::unique_ptr<Extractor> make_text_features(NetworkDescription description, std::string identity,
                                              std::string device) {
  return std::make_unique<TextFeatures>(std::move(description), std::move(identity), std::move(device));
}

}  // namespace lupi
