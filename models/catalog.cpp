#include "models/catalog.h"

namespace lupi {

const std::vector<Architecture>& architectures() {
  using Filter = Preprocessing::Filter;
  // Each checkpoint's own preprocessing. timm resizes to floor(224 / crop_pct).
  static const std::vector<Architecture> known{
      {"dinov2-small",
       "DINOv2 ViT-S/14: the class token after the last norm",
       384,
       {},
       {.offset_rounds_to_even = false},
       {"facebook/dinov2-small",
        "ed25f3a31f01632728cabb09d1542f84ab7b0056",
        "ae1e99fcefd534ed978cdeb8326f08030c96e28b7a81ffcbc98a857c84d14be1",
        {0x9cd59fdc76de6b01, 0x4a6b7c7cdf7e45fa}}},
      {"vgg16",
       "VGG-16: fc7 after ReLU. Also named fc7",
       4096,
       {"fc7", "fc6"},
       {.filter = Filter::bilinear},
       {"timm/vgg16.tv_in1k",
        "b8d8aa2dd860af9233c8c67385a8097fd6c35d3f",
        "57b026918159a6bf9faf8405c3a551903768e7138989d9c6224a14227203fad8",
        {0x02f0a64f0161a9b6, 0xc572ac9a28c6ec79}}},
      {"resnet18",
       "ResNet-18, pooled",
       512,
       {},
       {.resize = 235},
       {"timm/resnet18.a1_in1k",
        "491b427b45c94c7fb0e78b5474cc919aff584bbf",
        "80c49dee3da4822c009c5a7fe591e9223c5a2cfcf95a4067ca4dfb5a7b89c612",
        {0xc88f7db97616cc16, 0x57366aba3bc62f0d}}},
      {"resnet50",
       "ResNet-50, pooled",
       2048,
       {},
       {.resize = 235},
       {"timm/resnet50.a1_in1k",
        "767268603ca0cb0bfe326fa87277f19c419566ef",
        "773525d5821de224f8f30c33377b7a795d7863e08522698200d3217d3f2a41bb",
        {0x30b5209acb2b074f, 0x7f2228ed1e1efe1d}}},
      {"caffenet",
       "CaffeNet: fc7 after ReLU. Needs weights=FILE",
       4096,
       {"fc7", "fc6"},
       {256, 227, Filter::warp, false, true, {104.007F, 116.669F, 122.679F}, {1, 1, 1}},
       {}},
  };
  return known;
}

}  // namespace lupi
