#include "lupi/predictor.h"

#include "models/network.h"
#include "pipeline/model/predict_source.h"

namespace lupi {

class Predictor::Implementation {
 public:
  Implementation(const fs::path& path, const PredictorOptions& options)
      : model_(locate_weights(read_model(path), options.weights, digest_of_file)) {
    if (kind() == InputKind::table)
      fail<UsageError>("{} is a model of a table; load it with TrainedModel::load", path.string());

    const std::string device = Option::choice("device", device_names(), "").canonical(options.device);
    require_device(device);

    add_extractors(kind(), device);
    // A model of meshes or frames is there to be used on photos too, if its recipe can read them.
    const auto reads_pictures = [](const RecipePart& part) { return part.reads(InputKind::image); };
    if (kind() != InputKind::image && std::ranges::all_of(model_.recipe, reads_pictures))
      add_extractors(InputKind::image, device);
  }

  const SavedModel& model() const { return model_; }
  InputKind kind() const { return input_kind(model_.media); }

  /// `name` is for errors.
  Prediction predict(const std::vector<Input>& inputs, const std::string& name) const {
    const InputKind given = inputs[0].kind;
    if (!extractors_.contains(given)) fail("{}: this model reads {}", name, name_of(model_.media));

    std::vector<Features> parts;
    for (const std::unique_ptr<Extractor>& extractor : extractors_.at(given))
      parts.push_back(extract_rows(*extractor, inputs, name));
    ItemFeatures item;
    item.view.x = join_parts(parts, model_.recipe, given);
    item.rows_of = {all_indices(item.view.x.rows())};

    const RowVector probabilities = class_probabilities(model_.classifier, item, {0});
    Index best = 0;
    const double score = probabilities.maxCoeff(&best);
    return {.label = model_.classifier.classes[best],
            .score = score,
            .probabilities = {probabilities.begin(), probabilities.end()}};
  }

 private:
  void add_extractors(InputKind kind, const std::string& device) {
    for (std::size_t p = 0; p < model_.recipe.size(); ++p) {
      // Identities are only for the cache, so the weights need not be hashed.
      const ExtractorContext context{.kind = kind,
                                     .device = device,
                                     .hub = HubOptions::from_environment(),
                                     .file_digest = [](const fs::path&) { return Digest(); },
                                     .vocabulary = model_.vocabularies[p]};
      std::unique_ptr<Extractor> extractor = make_extractor(model_.recipe[p], context);
      extractor->prepare();
      extractors_[kind].push_back(std::move(extractor));
    }
  }

  static Features extract_rows(const Extractor& extractor, const std::vector<Input>& inputs,
                               const std::string& name) {
    std::vector<Job> jobs;
    jobs.reserve(inputs.size());
    for (const Input& input : inputs) jobs.push_back({.extractor = &extractor, .input = &input});

    Features rows;
    for (const Outcome& outcome : extractor.extract(jobs)) {
      if (!outcome.problem.empty()) fail("{}: {}", name, outcome.problem);
      if (!outcome.rows.allFinite()) fail("{}: its features are not finite", name);
      append_rows(rows, outcome.rows);
    }
    return rows;
  }

  SavedModel model_;
  std::map<InputKind, std::vector<std::unique_ptr<Extractor>>> extractors_;
};

Predictor::Predictor(const std::filesystem::path& model, const PredictorOptions& options)
    : implementation_(std::make_shared<Implementation>(model, options)) {}

const std::vector<std::string>& Predictor::classes() const { return implementation_->model().classifier.classes; }

Prediction Predictor::predict_file(const std::filesystem::path& file) const {
  const Source source = scan_for_model(implementation_->model(), file, std::nullopt);
  if (source.items.size() != 1)
    fail("{} holds {} items, and a Predictor labels one at a time", file.string(), source.items.size());
  return implementation_->predict(source.items[0].inputs, file.string());
}

Prediction Predictor::predict_encoded(std::span<const std::byte> bytes) const {
  if (bytes.empty()) fail("there are no bytes to label");
  const std::string_view encoded = bytes_of(bytes.data(), bytes.size());
  if (implementation_->kind() != InputKind::video)
    return implementation_->predict({{.encoded = encoded}}, "the picture");

  const MemoryFile video(encoded);
  return implementation_->predict({{.kind = InputKind::video, .files = {video.path()}}}, "the video");
}

Prediction Predictor::predict_pixels(const Pixels& pixels) const {
  const PixelBuffer buffer{.data = pixels.data,
                           .width = pixels.width,
                           .height = pixels.height,
                           .channels = pixels.channels,
                           .row_bytes = pixels.row_bytes};
  return implementation_->predict({{.pixels = buffer}}, "the picture");
}

}  // namespace lupi
