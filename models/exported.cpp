#include "models/exported.h"

#include <fmt/ranges.h>

#include "models/exported_graph.h"
#include "models/zip_file.h"

namespace lupi {
namespace {

/// PyTorch raises the major version of its schema when older readers would misread a graph.
constexpr int kSchemaVersion = 8;

// Limits far above any network in use, so that a damaged file cannot ask for all of the memory.
constexpr std::int64_t kLargestFixedBatch = 1024;
constexpr std::int64_t kLargestSide = 2048;
constexpr double kLargestWidth = 1e6;

constexpr std::string_view kGraphMember = "models/model.json";

/// The folder within the archive that holds the program. Any other kind of archive is refused for what it is.
std::string program_folder(const ZipFile& archive) {
  const auto member_ending = [&](std::string_view end) {
    return std::ranges::find_if(archive.names(), [&](const std::string& name) { return name.ends_with(end); });
  };
  const auto has = [&](std::string_view end) { return member_ending(end) != archive.names().end(); };

  // The first is the layout up to PyTorch 2.7, and the second the one that followed it.
  if (has("serialized_exported_program.json") || has("data/weights/model.pt")) {
    fail(
        "saved by an older PyTorch, which pickled the weights, and pickles are never loaded; export the network "
        "again with PyTorch 2.10 or later");
  }
  if (has(kGraphMember)) {
    const std::string& graph = *member_ending(kGraphMember);
    return graph.substr(0, graph.size() - kGraphMember.size());
  }
  if (has("archive_format"))
    fail("holds compiled code or several programs, and not one graph; save it with torch.export.save");
  fail("not written by torch.export.save; TorchScript and torch.save files are pickles, which are never loaded");
}

void require_known_schema(const Json& program) {
  const int version = program.at("schema_version").at("major");
  if (version == kSchemaVersion) return;
  fail("its schema version is {}, and lupi reads version {}; export the network again with PyTorch 2.10", version,
       kSchemaVersion);
}

/// An extent that is not fixed becomes 0.
Shape extents_of(const Json& extents) {
  Shape shape;
  for (const Json& extent : extents) shape.push_back(extent.value("as_int", std::int64_t{0}));
  return shape;
}

/// Whether a shape is images x 3 x side x side, where only the number of images may be left open.
bool is_batch_of_pictures(const Shape& shape) {
  if (shape.size() != 4) return false;
  const bool has_batch = shape[0] >= 0 && shape[0] <= kLargestFixedBatch;
  const bool is_square = shape[2] == shape[3] && shape[2] >= 1 && shape[2] <= kLargestSide;
  return has_batch && shape[1] == 3 && is_square;
}

void read_signature(const Json& module, ExportedModel& model) {
  const auto shape_of = [&](const std::string& name) {
    return extents_of(module.at("graph").at("tensor_values").at(name).at("sizes"));
  };
  const auto name_of = [](const Json& specs, const char* role) {
    Strings names;
    for (const Json& spec : specs) {
      if (spec.contains(role) && spec[role].at("arg").contains("as_tensor"))
        names.push_back(spec[role]["arg"]["as_tensor"].at("name"));
    }
    if (names.size() != 1) fail("the network must take one tensor and return one; wrap it in a module that does");
    return names[0];
  };
  model.input = name_of(module.at("signature").at("input_specs"), "user_input");
  model.output = name_of(module.at("signature").at("output_specs"), "user_output");

  const Shape in = shape_of(model.input);
  if (!is_batch_of_pictures(in)) {
    fail("the input has shape {}, and must be images x 3 x side x side, with a fixed side of at most {}", in,
         kLargestSide);
  }

  const Shape out = shape_of(model.output);
  double width = 1;
  for (std::size_t axis = 1; axis < out.size(); ++axis) width *= static_cast<double>(out[axis]);
  if (out.size() < 2 || out[0] != in[0] || width < 1 || width > kLargestWidth)
    fail("the output has shape {}, and must have from one to a million values for each image", out);

  model.batch = static_cast<int>(in[0]);
  model.side = static_cast<int>(in[2]);
  model.width = static_cast<int>(width);
}

void read_tensors(const ZipFile& archive, const std::string& root, const Json& specs, ExportedModel& model) {
  std::map<std::string, ExportedModel::Tensor> stored;
  std::map<std::string, std::shared_ptr<const std::string>> storages;
  for (const std::string_view kind : {"weights", "constants"}) {
    const std::string folder = fmt::format("{}data/{}/", root, kind);
    const Json index = parse_json(archive.read(fmt::format("{}model_{}_config.json", folder, kind)), kind);
    for (const auto& [name, entry] : index.at("config").items()) {
      if (entry.at("use_pickle")) fail("'{}' is pickled, and pickles are never loaded", name);
      const std::string member = folder + entry.at("path_name").get<std::string>();
      if (!storages.contains(member)) storages[member] = std::make_shared<std::string>(archive.read(member));

      const Json& meta = entry.at("tensor_meta");
      stored[name] = {.type = meta.at("dtype"),
                      .sizes = extents_of(meta.at("sizes")),
                      .strides = extents_of(meta.at("strides")),
                      .offset = meta.at("storage_offset").at("as_int"),
                      .storage = storages[member]};
    }
  }

  // The graph has its own names for the stored tensors.
  for (const Json& spec : specs) {
    for (const auto& [role, value] : spec.items()) {
      if (role != "parameter" && role != "buffer" && role != "tensor_constant") continue;
      const std::string name = value.at(role + "_name");
      if (!stored.contains(name)) fail("the archive lacks the tensor '{}'", name);
      model.tensors[value.at("arg").at("name")] = stored[name];
    }
  }
}

}  // namespace

ExportedModel read_exported(const fs::path& path, bool with_tensors) {
  try {
    const ZipFile archive(path, "a .pt2 archive");
    const std::string root = program_folder(archive);
    const Json program = parse_json(archive.read(root + std::string(kGraphMember)), kGraphMember);
    require_known_schema(program);

    const Json& module = program.at("graph_module");
    ExportedModel model{.nodes = std::make_shared<Json>(inline_blocks(module.at("graph").at("nodes")))};
    read_signature(module, model);
    require_eval_mode(*model.nodes, model.input);
    if (with_tensors) read_tensors(archive, root, module.at("signature").at("input_specs"), model);
    return model;
  } catch (const Json::exception& error) {
    fail("{} is damaged: {:.200}", path.string(), error.what());
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

}  // namespace lupi
