#include "models/checkpoints.h"

#include "models/family.h"

namespace lupi {
namespace {

/// The whole picture, squashed to a square, with values from -1 to 1.
Preprocessing siglip_preprocessing(Preprocessing::Filter filter) {
  constexpr Preprocessing::Channels kHalfRange{127.5F, 127.5F, 127.5F};
  return {
      .resize = 224, .crop = 224, .filter = filter, .mean = kHalfRange, .deviation = kHalfRange, .squashes = true};
}

}  // namespace

int Checkpoint::feature_width() const {
  const layers::Graph graph = family_named(family).describe({.config = config, .picture_side = preprocessing.crop});
  return static_cast<int>(graph.feature_width());
}

const std::vector<Checkpoint>& checkpoints() {
  using enum Preprocessing::Filter;
  constexpr int kTimmResize = 235;  // floor(224 / crop_pct), where crop_pct is 0.95.

  static const std::vector<Checkpoint> known{
      {.name = "dinov2-small",
       .help = "DINOv2 ViT-S/14: the class token after the last norm",
       .family = "dinov2",
       .config = {{{"hidden_act", "gelu"},
                   {"hidden_size", 384},
                   {"image_size", 518},
                   {"layer_norm_eps", 1e-6},
                   {"mlp_ratio", 4},
                   {"num_attention_heads", 6},
                   {"num_hidden_layers", 12},
                   {"patch_size", 14},
                   {"qkv_bias", true},
                   {"use_swiglu_ffn", false}}},
       .preprocessing = {.offset_rounds_to_even = false},
       .weights = {.repository = "facebook/dinov2-small",
                   .revision = "ed25f3a31f01632728cabb09d1542f84ab7b0056",
                   .blob = "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
                   .digest = {.high = 0x9cd59fdc76de6b01, .low = 0x4a6b7c7cdf7e45fa}}},

      {.name = "dinov2-base",
       .help = "DINOv2 ViT-B/14: the class token after the last norm",
       .family = "dinov2",
       .config = {{{"hidden_act", "gelu"},
                   {"hidden_size", 768},
                   {"image_size", 518},
                   {"layer_norm_eps", 1e-6},
                   {"mlp_ratio", 4},
                   {"num_attention_heads", 12},
                   {"num_hidden_layers", 12},
                   {"patch_size", 14},
                   {"qkv_bias", true},
                   {"use_swiglu_ffn", false}}},
       .preprocessing = {.offset_rounds_to_even = false},
       .weights = {.repository = "facebook/dinov2-base",
                   .revision = "f9e44c814b77203eaa57a6bdbbd535f21ede1415",
                   .blob = "d73036b56966966d07975d696bde331762f37297e2f095de8cea0040c3aa0841",
                   .digest = {.high = 0x67064677de40e02a, .low = 0x09f6af2ecc7b9deb}}},

      {.name = "siglip2-base",
       .help = "SigLIP 2 ViT-B/16, pooled by attention. Reads text too, in many languages",
       .family = "siglip",
       .config = {{{"text_config/vocab_size", 256000}}},
       .preprocessing = siglip_preprocessing(bilinear),
       .weights = {.repository = "google/siglip2-base-patch16-224",
                   .revision = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
                   .blob = "612923381c76ec5a9bed335d1c48827e3f2e506ac31b044b63b2031fadee6a0b",
                   .digest = {.high = 0x343b47fb51df9990, .low = 0x409328ff90124746}},
       .tokenizer = {.repository = "google/siglip2-base-patch16-224",
                     .revision = "75de2d55ec2d0b4efc50b3e9ad70dba96a7b2fa2",
                     .name = "tokenizer.model",
                     .blob = "61a7b147390c64585d6c3543dd6fc636906c9af3865a5548f27f31aee1d4c8e2",
                     .digest = {.high = 0x86c4d2090cf5d4c7, .low = 0x1c1d105e8f035f8d}}},

      {.name = "siglip-base",
       .help = "SigLIP ViT-B/16, pooled by attention. Reads English text too",
       .family = "siglip",
       .config = {{{"text_config/vocab_size", 32000}}},
       .preprocessing = siglip_preprocessing(bicubic),
       .weights = {.repository = "google/siglip-base-patch16-224",
                   .revision = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
                   .blob = "2c63cb7d1f2e95ba501893cbb8faeb4ea9a3af295498d35097126228659c2af8",
                   .digest = {.high = 0x49c15b22d3f5427a, .low = 0xf15fb2fea7c40d19}},
       .tokenizer = {.repository = "google/siglip-base-patch16-224",
                     .revision = "7fd15f0689c79d79e38b1c2e2e2370a7bf2761ed",
                     .name = "spiece.model",
                     .blob = "1e5036bed065526c3c212dfbe288752391797c4bb1a284aa18c9a0b23fcaf8ec",
                     .digest = {.high = 0x190a78eaf82fa56c, .low = 0x57f2d957ce713245}}},

      {.name = "vgg16",
       .help = "VGG-16: fc7 after ReLU. Also named fc7",
       .family = "vgg16",
       .preprocessing = {.filter = bilinear},
       .weights = {.repository = "timm/vgg16.tv_in1k",
                   .revision = "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
                   .blob = "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
                   .digest = {.high = 0x02f0a64f0161a9b6, .low = 0xc572ac9a28c6ec79}}},

      {.name = "resnet18",
       .help = "ResNet-18, pooled",
       .family = "timm_resnet",
       .config = {{{"architecture", "resnet18"}, {"num_features", 512}}},
       .preprocessing = {.resize = kTimmResize},
       .weights = {.repository = "timm/resnet18.a1_in1k",
                   .revision = "491b427b45c94c7fb0e78b5474cc919aff584bbf",
                   .blob = "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
                   .digest = {.high = 0xc88f7db97616cc16, .low = 0x57366aba3bc62f0d}}},

      {.name = "resnet50",
       .help = "ResNet-50, pooled",
       .family = "timm_resnet",
       .config = {{{"architecture", "resnet50"}, {"num_features", 2048}}},
       .preprocessing = {.resize = kTimmResize},
       .weights = {.repository = "timm/resnet50.a1_in1k",
                   .revision = "767268603ca0cb0bfe326fa87277f19c419566ef",
                   .blob = "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
                   .digest = {.high = 0x30b5209acb2b074f, .low = 0x7f2228ed1e1efe1d}}},

      {.name = "caffenet",
       .help = "CaffeNet: fc7 after ReLU. Needs weights=FILE",
       .family = "caffenet",
       .preprocessing = {.resize = 256,
                         .crop = 227,
                         .filter = warp,
                         .offset_rounds_to_even = false,
                         .bgr = true,
                         .mean = {104.007F, 116.669F, 122.679F},
                         .deviation = {1, 1, 1}}},
  };
  return known;
}

}  // namespace lupi
