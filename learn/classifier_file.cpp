#include "learn/classifier_file.h"

#include "core/feature_kinds.h"

namespace lupi {
namespace {

constexpr StoredFormat kModelFormat{"lupi-model", 1};

/// The start of the names of a term's tensors.
std::string term_prefix(std::size_t number) { return fmt::format("term.{}.", number); }

[[noreturn]] void fail_inconsistent(const SafetensorsFile& file) {
  fail("{} is damaged: its parts do not fit together", file.file().path().string());
}

void add_term_tensors(const Model::Term& term, const std::string& prefix, std::vector<TensorBytes>& tensors) {
  tensors.push_back(matrix_bytes(prefix + "weights", term.weights));
  tensors.push_back(matrix_bytes(prefix + "shift", term.map.shift));
  tensors.push_back(matrix_bytes(prefix + "scale", term.map.scale));
  tensors.push_back(matrix_bytes(prefix + "landmarks", term.map.landmarks));
}

Json describe_term(const Model::Term& term) {
  const FeatureMap& map = term.map;
  Json layout = Json::array();
  for (const Block& block : map.layout)
    layout.push_back({{"kind", kFeatureKindNames[static_cast<int>(block.kind)]}, {"width", block.width}});

  return {{"layout", layout},
          {"root_histograms", map.root_histograms},
          {"kernel", kernel_names()[static_cast<int>(map.kernel)]},
          {"logistic_scale", map.logistic_scale},
          {"on_twin", term.on_twin}};
}

Layout read_term_layout(const SafetensorsFile& file, const Json& blocks) {
  Layout layout;
  for (const Json& block : blocks) {
    const auto* const kind = std::ranges::find(kFeatureKindNames, block.at("kind").get<std::string>());
    const int width = block.at("width");
    if (kind == kFeatureKindNames.end() || width <= 0) fail_inconsistent(file);
    layout.push_back({.kind = static_cast<FeatureKind>(kind - kFeatureKindNames.begin()), .width = width});
  }
  return layout;
}

/// Whether each step of the term takes as many columns as the step before it gives.
bool shapes_agree(const Model::Term& term, Index classes) {
  const FeatureMap& map = term.map;
  const Index width = width_of(map.layout);
  if (map.shift.size() != width || map.scale.size() != width || term.weights.cols() != classes) return false;
  if (map.landmarks.size() == 0) return term.weights.rows() == width;

  const Index logistic_columns = map.logistic_scale != 0 ? 1 : 0;
  return map.landmarks.cols() == width && term.weights.rows() == map.landmarks.rows() + logistic_columns;
}

Model::Term read_term(const SafetensorsFile& file, const Json& json, const std::string& prefix) {
  FeatureMap map;
  map.layout = read_term_layout(file, json.at("layout"));
  map.root_histograms = json.at("root_histograms");
  map.shift = file.matrix<RowVector>(prefix + "shift");
  map.scale = file.matrix<RowVector>(prefix + "scale");
  map.kernel = kernel_named(json.at("kernel").get<std::string>());
  map.landmarks = file.matrix<Matrix>(prefix + "landmarks");
  map.logistic_scale = json.at("logistic_scale");

  auto weights = file.matrix<Matrix>(prefix + "weights");
  const bool on_twin = json.value("on_twin", false);
  return {.map = std::move(map), .weights = std::move(weights), .on_twin = on_twin};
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

  for (std::size_t number = 0; number < model.terms.size(); ++number) {
    description["terms"].push_back(describe_term(model.terms[number]));
    add_term_tensors(model.terms[number], term_prefix(number), tensors);
  }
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
    for (const Json& term : json.at("terms")) {
      model.terms.push_back(read_term(file, term, term_prefix(model.terms.size())));
      if (!shapes_agree(model.terms.back(), model.bias.size())) fail_inconsistent(file);
    }
    if (classifier.classes.empty() || model.terms.empty() || model.bias.size() != std::ssize(classifier.classes))
      fail_inconsistent(file);

    if (read_more) read_more(file, json);
    return classifier;
  } catch (const Json::exception& error) {
    fail("{} is damaged: {}", path.string(), error.what());
  }
}

}  // namespace lupi
