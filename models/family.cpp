#include "models/family.h"

#include "core/error.h"

// The registry of families. FAMILY(name) stands for the function name_family(), under models/families.
// clang-format off
#define LUPI_FOR_EACH_FAMILY(FAMILY) \
  FAMILY(caffenet) \
  FAMILY(clip) \
  FAMILY(dinov2) \
  FAMILY(dinov2_with_registers) \
  FAMILY(resnet) \
  FAMILY(siglip) \
  FAMILY(timm_resnet) \
  FAMILY(vgg16) \
  FAMILY(vit)
// clang-format on

#define LUPI_DECLARE_FAMILY(name) Family name##_family();
#define LUPI_LIST_FAMILY(name) name##_family(),

namespace lupi {

LUPI_FOR_EACH_FAMILY(LUPI_DECLARE_FAMILY)

const Family& family_named(const std::string& name) {
  static const std::vector<Family> families{LUPI_FOR_EACH_FAMILY(LUPI_LIST_FAMILY)};
  for (const Family& family : families) {
    if (family.name == name) return family;
  }
  fail(
      "lupi does not run networks of the family '{}'; save yours with torch.export.save, and give it as "
      "exported:weights=FILE",
      name);
}

}  // namespace lupi
