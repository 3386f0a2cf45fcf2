#include "extract/descriptors/preprocessing_choice.h"

#include "core/matrix.h"
#include "core/safetensors.h"
#include "extract/extractor.h"

namespace lupi {
namespace {

constexpr Index kFirstFilters = 64;
constexpr Index kFirstFilterSize = 3L * 7 * 7;
constexpr Index kGreenCentre = 7 * 7 + 3 * 7 + 3;

/// Unrelated weights agree in half of their signs, give or take 0.08. Fine-tuning hardly changes the first layer.
constexpr float kLeastAgreement = 0.9F;

/// Published weights, known by the sign of the green centre of each of their first filters.
struct Lineage {
  std::string_view network;
  std::string_view preprocessing;
  std::string_view signs;
};

constexpr auto kLineages = std::to_array<Lineage>({
    {"resnet18", "timm", "0110010001011110001010000110100010101101111100101000000101101101"},
    {"resnet18", "torchvision", "0000110101110110011101001101011101100101000111001010100111010100"},
    {"resnet50", "timm", "1110001010101000101111000101101100001010111011110001111001110101"},
    {"resnet50", "torchvision", "0100101011011111001110001000101111101110111001101101001100001000"},
});

/// torchvision's default for this network, IMAGENET1K_V2, is not among the lineages.
constexpr std::string_view kHasUnlistedLineage = "resnet50";

template <class Scalar>
Eigen::ArrayXf green_centres(const SafetensorsFile& file, const std::string& name) {
  const std::vector<Scalar> values = file.values<Scalar>(name);
  if (std::ssize(values) != kFirstFilters * kFirstFilterSize) return {};
  return Eigen::ArrayXf::NullaryExpr(kFirstFilters, [&](Index filter) {
    return static_cast<float>(values[filter * kFirstFilterSize + kGreenCentre]);
  });
}

Eigen::ArrayXf first_filter_centres(const fs::path& weights) {
  const SafetensorsFile file(weights);
  const std::string name = "conv1.weight";
  const std::string& type = file.entry(name).type;
  if (type == "F16") return green_centres<Eigen::half>(file, name);
  if (type == "BF16") return green_centres<Eigen::bfloat16>(file, name);
  return type == "F64" ? green_centres<double>(file, name) : green_centres<float>(file, name);
}

/// Empty if the weights descend from none that are listed.
std::string_view preprocessing_of_lineage(std::string_view network, const fs::path& weights) {
  Eigen::ArrayXf centres;
  // A file that cannot be read is reported when the network is loaded.
  problem_of([&] { centres = first_filter_centres(weights); });
  for (const Lineage& lineage : kLineages) {
    if (lineage.network != network) continue;
    float agreeing = 0;
    for (Index i = 0; i < centres.size(); ++i) {
      if ((centres[i] > 0) == (lineage.signs[i] == '1')) agreeing += std::abs(centres[i]);
    }
    if (agreeing > kLeastAgreement * centres.abs().sum()) return lineage.preprocessing;
  }
  return {};
}

}  // namespace

OptionList preprocessing_options(const Architecture& architecture) {
  if (std::ranges::count(kLineages, architecture.name, &Lineage::network) == 0) return {};
  return {Option::choice("preprocessing", {"auto", "timm", "torchvision", "torchvision-v2"},
                         "With weights=FILE: whose resizing they were trained for")};
}

std::optional<Preprocessing> choose_preprocessing(const Architecture& architecture, const Options& options) {
  constexpr int kTorchvisionResize = 256;
  constexpr int kTorchvisionV2Resize = 232;

  std::string_view name = options.has("preprocessing") ? options.text("preprocessing") : std::string_view();
  if (name == "auto" && options.has("weights")) {
    name = preprocessing_of_lineage(architecture.name, options.text("weights"));
    if (name.empty() && architecture.name == kHasUnlistedLineage) return std::nullopt;
  }

  Preprocessing steps = architecture.input;
  if (name.starts_with("torchvision")) {
    steps.filter = Preprocessing::Filter::bilinear;
    steps.resize = name == "torchvision" ? kTorchvisionResize : kTorchvisionV2Resize;
  }
  return steps;
}

}  // namespace lupi
