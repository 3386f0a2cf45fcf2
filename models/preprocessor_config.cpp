#include "models/preprocessor_config.h"

#include "core/error.h"
#include "core/text.h"

namespace lupi {
namespace {

constexpr double kLargestPixelValue = 255;
constexpr int kLargestResize = 4096;

// Pillow's numbers for its filters.
constexpr int kPillowBilinear = 2;
constexpr int kPillowBicubic = 3;

/// One of transformers' image processors, and what it does where its settings are silent.
struct ImageProcessor {
  std::string name;  ///< How the name of its class starts.
  Strings families;  ///< Those that use it unless they name another.
  int size = 224;
  bool size_is_square = false;  ///< A size of one number means both sides, and not the shorter.
  bool crops = false;
  int resample = kPillowBicubic;
  Preprocessing::Channels mean{0.5F, 0.5F, 0.5F};
  Preprocessing::Channels deviation{0.5F, 0.5F, 0.5F};
};

constexpr const char* kConvNextProcessor = "ConvNext";

const ImageProcessor& image_processor(const NetworkConfig& settings, const std::string& family) {
  constexpr Preprocessing::Channels kClipMean{0.48145466F, 0.4578275F, 0.40821073F};
  constexpr Preprocessing::Channels kClipDeviation{0.26862954F, 0.26130258F, 0.27577711F};
  static const std::vector<ImageProcessor> processors{
      {.name = "Bit",
       .families = {"dinov2", "dinov2_with_registers"},
       .crops = true,
       .mean = kClipMean,
       .deviation = kClipDeviation},
      {.name = "CLIP", .families = {"clip"}, .crops = true, .mean = kClipMean, .deviation = kClipDeviation},
      {.name = kConvNextProcessor, .families = {"resnet"}, .size = 384},
      {.name = "Siglip", .families = {"siglip"}},
      {.name = "ViT", .families = {"vit"}, .size_is_square = true, .resample = kPillowBilinear}};

  std::string named;
  for (const char* const key : {"feature_extractor_type", "image_processor_type"}) {  // The second is the newer.
    if (settings.has(key)) named = settings.text(key);
  }
  for (const ImageProcessor& processor : processors) {
    const bool is_named =
        named.starts_with(processor.name + "ImageProcessor") || named == processor.name + "FeatureExtractor";
    if (is_named || (named.empty() && contains(processor.families, family))) return processor;
  }
  fail("lupi does not know the image processor '{}'", named);
}

/// The side of a square, given as one number or as a height and a width.
int square_side(const NetworkConfig& settings, const std::string& key) {
  if (settings.has(key)) return static_cast<int>(settings.size(key));
  if (settings.size(key + "/height") != settings.size(key + "/width"))
    fail("its '{}' is not square, and lupi runs networks on squares", key);
  return static_cast<int>(settings.size(key + "/height"));
}

void read_resize(const NetworkConfig& settings, const ImageProcessor& processor, Preprocessing& steps) {
  if (settings.has("size/shortest_edge")) {
    steps.resize = static_cast<int>(settings.size("size/shortest_edge"));
  } else if (settings.has("size") || settings.has("size/height")) {
    steps.resize = square_side(settings, "size");
    steps.squashes = processor.size_is_square || settings.has("size/height");
  } else {
    steps.resize = processor.size;
    steps.squashes = !processor.crops;
  }
}

/// ConvNeXt's processor takes the size as that of its crop, and squashes a large picture in place of cropping it.
void crop_like_convnext(const NetworkConfig& settings, Preprocessing& steps) {
  constexpr int kLeastSquashedSide = 384;
  steps.crop = steps.resize;
  steps.squashes = steps.crop >= kLeastSquashedSide;
  if (!steps.squashes) steps.resize = static_cast<int>(steps.crop / settings.number("crop_pct"));
}

/// One number for all channels or one for each, times `scale`.
Preprocessing::Channels read_channels(const NetworkConfig& settings, const std::string& key,
                                      Preprocessing::Channels values, double scale) {
  for (std::size_t channel = 0; channel < values.size(); ++channel) {
    const std::string own_key = fmt::format("{}/{}", key, channel);
    double value = values[channel];
    if (settings.has(key)) value = settings.number(key);
    if (settings.has(own_key)) value = settings.number(own_key);
    values[channel] = static_cast<float>(scale * value);
  }
  return values;
}

void read_normalisation(const NetworkConfig& settings, const ImageProcessor& processor, Preprocessing& steps) {
  const double scale = settings.flag("do_rescale") ? 1 / settings.number("rescale_factor") : 1;
  if (settings.flag("do_normalize")) {
    steps.mean = read_channels(settings, "image_mean", processor.mean, scale);
    steps.deviation = read_channels(settings, "image_std", processor.deviation, scale);
  } else {
    steps.mean.fill(0);
    steps.deviation.fill(static_cast<float>(scale));
  }
}

void require_possible(const Preprocessing& steps) {
  if (steps.crop > steps.resize || steps.resize > kLargestResize)
    fail("it resizes pictures to {} pixels and cuts out {}, which lupi cannot do", steps.resize, steps.crop);
  if (std::ranges::min(steps.deviation) <= 0) fail("it divides pixels by a deviation that is not positive");
}

}  // namespace

Preprocessing transformers_preprocessing(const NetworkConfig& given, const std::string& family) {
  const ImageProcessor& processor = image_processor(given, family);
  const NetworkConfig settings = given.with_defaults({{{"crop_pct", 0.875},
                                                       {"crop_size/height", 224},
                                                       {"crop_size/width", 224},
                                                       {"do_center_crop", processor.crops},
                                                       {"do_normalize", true},
                                                       {"do_rescale", true},
                                                       {"do_resize", true},
                                                       {"resample", processor.resample},
                                                       {"rescale_factor", 1 / kLargestPixelValue}}});

  const double resample = settings.number("resample");
  if (resample != kPillowBilinear && resample != kPillowBicubic)
    fail("it resizes with Pillow's filter number {}, and lupi has only bilinear and bicubic", resample);
  Preprocessing steps{
      .filter = resample == kPillowBilinear ? Preprocessing::Filter::bilinear : Preprocessing::Filter::bicubic,
      .offset_rounds_to_even = false};

  read_resize(settings, processor, steps);
  steps.crop = steps.resize;
  if (processor.name == kConvNextProcessor) crop_like_convnext(settings, steps);
  const bool crops = settings.flag("do_center_crop");
  if (crops) steps.crop = square_side(settings, "crop_size");

  const bool gives_squares = crops || steps.squashes || processor.name == kConvNextProcessor;
  if (!settings.flag("do_resize") || !gives_squares) fail("it does not bring all pictures to one size");

  read_normalisation(settings, processor, steps);
  require_possible(steps);
  return steps;
}

Preprocessing timm_preprocessing(const NetworkConfig& given) {
  const NetworkConfig settings = given.with_defaults({{{"crop_mode", "center"}, {"crop_pct", 0.875}}});
  const std::string filter = settings.text("interpolation");
  const std::string crop_mode = settings.text("crop_mode");
  if (filter != "bilinear" && filter != "bicubic")
    fail("it resizes with the filter '{}', which lupi lacks", filter);
  if (crop_mode != "center" && crop_mode != "squash")
    fail("it crops in the mode '{}', which lupi lacks", crop_mode);

  const auto side = static_cast<int>(settings.size("input_size/1"));
  if (side != settings.size("input_size/2"))
    fail("its 'input_size' is not square, and lupi runs networks on squares");

  const Preprocessing steps{
      .resize = static_cast<int>(side / settings.number("crop_pct")),
      .crop = side,
      .filter = filter == "bilinear" ? Preprocessing::Filter::bilinear : Preprocessing::Filter::bicubic,
      .mean = read_channels(settings, "mean", {}, kLargestPixelValue),
      .deviation = read_channels(settings, "std", {}, kLargestPixelValue),
      .squashes = crop_mode == "squash"};
  require_possible(steps);
  return steps;
}

}  // namespace lupi
