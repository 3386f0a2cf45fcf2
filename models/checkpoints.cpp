#include "models/checkpoints.h"

#include "models/family.h"

namespace lupi {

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
