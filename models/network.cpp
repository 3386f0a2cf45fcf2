#include "models/network.h"

#include <dlfcn.h>

#include "core/error.h"
#include "models/exported.h"

namespace lupi {
namespace {

const TorchModule& torch_module() {
  static const TorchModule* const module = [] {
    void* const library = ::dlopen("liblupi_torch.so", RTLD_LAZY | RTLD_LOCAL);
    void* const symbol = library != nullptr ? ::dlsym(library, "lupi_torch_module") : nullptr;
    if (symbol == nullptr) fail("cannot load LibTorch: {}", ::dlerror());
    return static_cast<const TorchModule*>(symbol);
  }();
  return *module;
}

}  // namespace

std::unique_ptr<Network> load_network(const NetworkOptions& options) {
  if (options.architecture != "exported") return torch_module().load(options, nullptr);
  const ExportedModel model = read_exported(options.weights, true);
  return torch_module().load(options, &model);
}

void require_device(const std::string& device) {
  if (device != "cpu") torch_module().require_device(device);
}

}  // namespace lupi
