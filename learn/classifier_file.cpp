#include "learn/classifier_file.h"

#include "core/feature_kinds.h"

namespace lupi {
namespace {

constexpr StoredFormat kModelFormat{"lupi-model", 1};

Json describe_term(const Model::Term& term, const std::string& prefix, std::vector<TensorBytes>& tensors) {
  const FeatureMap& map = term.map;
  tensors.insert(tensors.end(),
                 {matrix_bytes(prefix + "weights", term.weights), matrix_bytes(prefix + "shift", map.shift),
                  matrix_bytes(prefix + "scale", map.scale), matrix_bytes(prefix + "landmarks", map.landmarks)});
  Json layout = Json::array();
  for (const Block& block : map.layout)
    layout.push_back({{"kind", kFeatureKindNames[static_cast<int>(block.kind)]}, {"width", block.width}});
  return {{"layout", layout},
          {"root_histograms", map.root_histograms},
          {"kernel", kernel_names()[static_cast<int>(map.kernel)]},
          {"logistic_scale", map.logistic_scale},
          {"on_twin", term.on_twin}};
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
    const auto* const kind = std::ranges::find(kFeatureKindNames, block.at("kind").get<std::string>());
    const int columns = block.at("width");
    sound = sound && kind != kFeatureKindNames.end() && columns > 0;
    if (sound)
      width += map.layout.emplace_back(static_cast<FeatureKind>(kind - kFeatureKindNames.begin()), columns).width;
  }
  Model::Term term{{}, file.matrix<Matrix>(prefix + "weights"), json.value("on_twin", false)};
  term.map = std::move(map);
  const Matrix& landmarks = term.map.landmarks;
  const Index mapped = landmarks.size() == 0 ? width : landmarks.rows() + (term.map.logistic_scale != 0 ? 1 : 0);
  if (!sound || term.map.shift.size() != width || term.map.scale.size() != width ||
      (landmarks.size() > 0 && landmarks.cols() != width) || term.weights.rows() != mapped ||
      term.weights.cols() != classes) {
    fail("{} is damaged: its parts do not fit together", file.file().path().string());
  }
  return term;
}

}  // namespace

std::string encode_classifier(const Classifier& classifier, Json description, std::vector<TensorBytes> tensors) {
  const Model& model = classifier.model;
  tensors.push_back(matrix_bytes("bias", model.bias));
  description.update({{"classes", classifier.classes},
                      {"method", classifier.method},
                      {"settings", classifier.settings},
                      {"sharpness", model.inverse_temperature},
                      {"columns", classifier.columns},
                      {"written_by", "lupi " LUPI_VERSION}});
  if (!classifier.exported_recipe.empty()) description["exported_recipe"] = classifier.exported_recipe;
  if (!classifier.left_out.empty()) description["left_out"] = classifier.left_out;
  if (classifier.first_index) description["first_index"] = *classifier.first_index;

  Json& terms = description["terms"];
  for (const Model::Term& term : model.terms)
    terms.push_back(describe_term(term, fmt::format("term.{}.", terms.size()), tensors));
  return encode_safetensors(tensors, {{"model", dump_json(description)}}, kModelFormat);
}

std::string encode_table_model(const Classifier& classifier) {
  if (std::ranges::any_of(classifier.model.terms, &Model::Term::on_twin))
    fail<UsageError>("{} needs the privileged view to predict, so its model cannot be saved", classifier.method);

  // The model normalises its columns itself, so the table is read with the recipe's defaults.
  const Json recipe{{"name", "table"}, {"version", 1}, {"options", Json::object()}};
  return encode_classifier(classifier, {{"media", "table"}, {"recipe", Json::array({recipe})}});
}

Classifier read_classifier(const fs::path& path,
                           const std::function<void(const SafetensorsFile&, const Json&)>& read_more) {
  const SafetensorsFile file(path, kModelFormat);
  const Json json = parse_json(file.metadata("model"), path.string());
  try {
    Classifier classifier;
    json.at("classes").get_to(classifier.classes);
    json.at("method").get_to(classifier.method);
    json.at("settings").get_to(classifier.settings);
    json.at("columns").get_to(classifier.columns);
    classifier.exported_recipe = json.value("exported_recipe", "");
    classifier.left_out = json.value("left_out", Indices());
    if (json.contains("first_index")) classifier.first_index = json["first_index"] == 0 ? 0 : 1;

    Model& model = classifier.model;
    model.bias = file.matrix<RowVector>("bias");
    model.inverse_temperature = json.at("sharpness");
    for (const Json& term : json.at("terms"))
      model.terms.push_back(read_term(file, term, fmt::format("term.{}.", model.terms.size()), model.bias.size()));
    if (classifier.classes.empty() || model.terms.empty() || model.bias.size() != std::ssize(classifier.classes))
      fail("{} is damaged: its parts do not fit together", path.string());
    if (read_more) read_more(file, json);
    return classifier;
  } catch (const Json::exception& error) {
    fail("{} is damaged: {}", path.string(), error.what());
  }
}

}  // namespace lupi
