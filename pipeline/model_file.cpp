#include "pipeline/model_file.h"

#include <deque>

#include "core/csv.h"
#include "core/json.h"
#include "models/catalog.h"
#include "pipeline/stages/vocabularies.h"

namespace lupi {
namespace {

constexpr StoredFormat kModelFormat{"lupi-model", 1};
constexpr std::array<std::string_view, 4> kKindNames{"embedding", "histogram", "coordinates", "table"};

Json describe_term(const Model::Term& term, const std::string& prefix, std::vector<TensorBytes>& tensors) {
  const FeatureMap& map = term.map;
  tensors.insert(tensors.end(),
                 {matrix_bytes(prefix + "weights", term.weights), matrix_bytes(prefix + "shift", map.shift),
                  matrix_bytes(prefix + "scale", map.scale), matrix_bytes(prefix + "landmarks", map.landmarks)});
  Json layout = Json::array();
  for (const Block& block : map.layout)
    layout.push_back({{"kind", kKindNames[static_cast<int>(block.kind)]}, {"width", block.width}});
  return {{"layout", layout},
          {"root_histograms", map.root_histograms},
          {"kernel", kernel_names()[static_cast<int>(map.kernel)]},
          {"logistic_scale", map.logistic_scale}};
}

Model::Term read_term(const SafetensorsFile& file, const Json& json, const std::string& prefix, Index classes) {
  FeatureMap map{{},
                 json.at("root_histograms"),
                 file.matrix<RowVector>(prefix + "shift"),
                 file.matrix<RowVector>(prefix + "scale"),
                 kernel_named(json.at("kernel").get<std::string>()),
                 file.matrix<Matrix>(prefix + "landmarks"),
                 json.at("logistic_scale")};
  Index width = 0;
  bool sound = true;
  for (const Json& block : json.at("layout")) {
    const auto* const kind = std::ranges::find(kKindNames, block.at("kind").get<std::string>());
    const int columns = block.at("width");
    sound = sound && kind != kKindNames.end() && columns > 0;
    if (sound) width += map.layout.emplace_back(static_cast<FeatureKind>(kind - kKindNames.begin()), columns).width;
  }
  Model::Term term{std::move(map), file.matrix<Matrix>(prefix + "weights")};
  const Matrix& landmarks = term.map.landmarks;
  const Index mapped = landmarks.size() == 0 ? width : landmarks.rows() + (term.map.logistic_scale != 0 ? 1 : 0);
  if (!sound || term.map.shift.size() != width || term.map.scale.size() != width ||
      (landmarks.size() > 0 && landmarks.cols() != width) || term.weights.rows() != mapped ||
      term.weights.cols() != classes) {
    fail("{} is damaged: its parts do not fit together", file.file().path().string());
  }
  return term;
}

fs::path weights_of(const RecipePart& part) {
  if (part.options.has("weights")) return part.options.text("weights");
  return fetch(find_named(architectures(), part.type->name, "network").weights, HubOptions::from_environment());
}

void read_recipe(const SafetensorsFile& file, const Json& parts, SavedModel& saved) {
  for (const Json& entry : parts) {
    const ExtractorType& type = find_named(extractor_types(), entry.at("name").get<std::string>(), "recipe");
    if (entry.at("version") != type.version) {
      fail("{} needs version {} of {}, and this lupi has version {}", file.file().path().string(),
           entry["version"].dump(), type.name, type.version);
    }
    const std::size_t number = saved.recipe.size();
    const std::string prefix = fmt::format("recipe.{}.", number);
    RecipePart& part = saved.recipe.emplace_back(&type, Options(type.options));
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
  std::vector<TensorBytes> tensors{matrix_bytes("bias", saved.model.bias)};
  Json json{{"classes", saved.classes},          {"media", name_of(saved.media)},      {"method", saved.method},
            {"settings", saved.settings},        {"sharpness", saved.model.sharpness}, {"columns", saved.columns},
            {"written_by", "lupi " LUPI_VERSION}};
  for (const Model::Term& term : saved.model.terms)
    json["terms"].push_back(describe_term(term, fmt::format("term.{}.", json["terms"].size()), tensors));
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
  return encode_safetensors(tensors, {{"model", dump_json(json)}}, kModelFormat);
}

SavedModel read_model(const fs::path& path) {
  const SafetensorsFile file(path, kModelFormat);
  const Json json = parse_json(file.metadata("model"), path.string());
  try {
    SavedModel saved{json.at("classes"),
                     media_named(json.at("media").get<std::string>()),
                     {},
                     {},
                     {{}, file.matrix<RowVector>("bias"), json.at("sharpness")},
                     json.at("method"),
                     json.at("settings"),
                     json.at("columns")};
    for (const Json& term : json.at("terms")) {
      saved.model.terms.push_back(
          read_term(file, term, fmt::format("term.{}.", saved.model.terms.size()), std::ssize(saved.classes)));
    }
    read_recipe(file, json.at("recipe"), saved);
    if (saved.classes.empty() || saved.recipe.empty() || saved.model.bias.size() != std::ssize(saved.classes)) {
      fail("{} is damaged: its parts do not fit together", path.string());
    }
    return saved;
  } catch (const Json::exception& error) {
    fail("{} is damaged: {}", path.string(), error.what());
  }
}

std::string predictions_csv(const SavedModel& saved, const ItemView& features, const Indices& items,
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
