// libFuzzer targets for the parsers. LUPI_FUZZ_TARGET names one, and an input's first byte picks one of its
// formats. A parser may refuse its input with an Error. Any other exception, crash, hang or large allocation is a
// finding.

#include <zip.h>

#include <deque>
#include <fstream>

#include "extract/formats.h"
#include "extract/geometry/box_files/yolo_dataset.h"
#include "extract/geometry/boxes.h"
#include "extract/geometry/mesh.h"
#include "extract/geometry/mesh_files/origin.h"
#include "extract/geometry/render.h"
#include "extract/geometry/skeleton.h"
#include "extract/media/image_metadata.h"
#include "extract/media/pictures.h"
#include "extract/tables/array.h"
#include "extract/tables/export_record.h"
#include "models/exported.h"
#include "pipeline/cli/sbatch_options.h"
#include "pipeline/config/experiment_file.h"
#include "pipeline/data/folder_layout.h"
#include "pipeline/evaluate/given_files.h"
#include "pipeline/features/vocabulary_file.h"
#include "pipeline/model/model_file.h"

namespace lupi {
namespace {

using Parser = std::function<void(const std::string& bytes)>;

/// In the working folder, which holds nothing else.
fs::path as_file(const std::string& name, std::string_view bytes) {
  std::ofstream(name, std::ios::binary) << bytes;
  return name;
}

/// Keeps the files that an input names inside the working folder.
std::string without_folders(std::string bytes) {
  std::erase_if(bytes, [](char c) { return c == '/' || c == '\\'; });
  for (std::size_t at = 0; (at = bytes.find("..", at)) != std::string::npos;) bytes[at] = '_';
  return bytes;
}

/// A parser for each extension.
std::vector<Parser> of_files(const Strings& extensions, const std::function<void(const fs::path&)>& read) {
  std::vector<Parser> parsers;
  parsers.reserve(extensions.size());
  for (const std::string& extension : extensions)
    parsers.emplace_back([=](const std::string& bytes) { read(as_file("input" + extension, bytes)); });
  return parsers;
}

void describe_skeleton(const fs::path& path) {
  if (path.extension() == ".json") problem_of([&] { read_coco_keypoints(path); });
  const Input input{InputKind::skeleton, {path}};
  for (const RecipePart& part : parse_recipe("joint-trajectory+joint-histogram+pose-pair")) {
    const auto extractor = make_extractor(part, {InputKind::skeleton});
    extractor->extract(std::array{Job{extractor.get(), &input}});
  }
}

void open_stored(const std::string& bytes) {
  const fs::path path = as_file("stored", bytes);
  problem_of([&] { Shard(path).read_all([](std::size_t, std::string_view) {}); });
  problem_of([&] { read_vocabulary(path); });
  read_model(path);
}

/// Signs a changed file again, so that it reaches the checks behind the checksum.
void open_signed(const std::string& bytes) {
  const SafetensorsFile file(as_file("unsigned", bytes));
  std::deque<std::string> contents;
  std::vector<TensorBytes> tensors;
  for (const auto& [name, entry] : file.entries())
    tensors.push_back({name, entry.type, entry.shape, contents.emplace_back(file.bytes(name))});
  if (file.metadata("format") == "lupi-shard") {
    open_stored(encode_safetensors(tensors, {{"identity", ""}}, {"lupi-shard", 1, "values"}));
    return;
  }
  const SavedModel saved = read_model(
      as_file("signed", encode_safetensors(tensors, {{"model", file.metadata("model")}}, {"lupi-model", 1})));
  saved.classifier.model.scores(Features::Ones(1, saved.classifier.model.terms[0].map.shift.size()));
}

void open_graph(const std::string& json) {
  zip_t* const archive = zip_open("graph.pt2", ZIP_CREATE | ZIP_TRUNCATE, nullptr);
  for (const char* const name : {"models/model.json", "data/weights/model_weights_config.json",
                                 "data/constants/model_constants_config.json"})
    zip_file_add(archive, name, zip_source_buffer(archive, json.data(), json.size(), 0), 0);
  zip_close(archive);
  read_exported("graph.pt2", true);
}

void parse_experiment(const std::string& toml) {
  const std::string resolved = to_toml(parse_request(parse_experiment_file(toml, "input", "/")));
  parse_experiment_file(resolved, "resolved", "/");
}

void read_given(const std::string& bytes) {
  static const std::vector<Item> items{{"a"}, {"b"}, {"c"}, {"d"}};
  MainItems main;
  main.labels = {{"cat", "dog"}, {0, 1, 0, 1}, {0, 1, 2, 3}};
  for (const Item& item : items) main.items.push_back(&item);
  const fs::path path = as_file("given.csv", bytes);
  problem_of([&] { read_splits(path, main); });
  read_scores(path, {{{}, "multiclass", 0, 0, {{0, 1}, {}, {2, 3}}}, {{0}, "cat", 0, 0, {{0, 1}, {}, {2, 3}}}},
              main);
}

/// What lupi itself makes of a picture's pages, after the libraries have decoded them.
void show_picture(const std::string& bytes) {
  for_each_picture({.files = {as_file("picture", bytes)}}, {}, 0, [](const Picture&) {});
}

void show_video(const std::string& bytes) {
  const Input input{.kind = InputKind::video, .files = {as_file("video", bytes)}};
  for_each_picture(input, {}, 0, [](const Picture&) {});
}

void read_mesh_text(const std::string& bytes) {
  for (const char* const name : {"input.obj", "input.gltf", "input.dae", "input.ply"})
    problem_of([&] { mesh_companions(as_file(name, without_folders(bytes))); });
  problem_of([&] { move_vertex_lines(bytes, {1e6, 0, 0}); });
  move_ply_vertices(bytes, {1e6, 0, 0});
}

/// A scan, with its sniffers and its rules for labels.
void scan_file(const fs::path& path) {
  as_file(path, without_folders(read_file(path)));
  DataOptions data;
  data.main.path = fs::absolute(path);
  Cache no_cache({});
  Observer silent;
  scan(data, 0, no_cache, silent);
}

void read_both_ways(const fs::path& path) {
  problem_of([&] { read_feature_table(path, AsMetadata::always); });
  read_feature_table(path);
}

/// As the twins of two items.
void scan_twins(const fs::path& path) {
  as_file(path, without_folders(read_file(path)));
  const Source main{.spec = {.path = fs::current_path()}, .items = {{"a"}, {"b"}}};
  const fs::path source = path.extension() == ".txt" ? fs::current_path() : fs::absolute(path);
  scan_source({.role = SourceSpec::Role::paired, .path = source}, {.main = &main});
}

/// Each line is the path of a picture.
void read_layout(const std::string& bytes) {
  const Strings paths = split(bytes, '\n');
  const FolderLayout layout(paths);
  for (const std::string& path : paths) layout.place_of(path);
}

std::vector<Parser> parsers_of(const std::string& target) {
  if (target == "tables") return of_files({".csv", ".libsvm"}, read_both_ways);
  if (target == "arrays") return of_files({".npy", ".npz"}, read_both_ways);
  if (target == "boxes") return of_files({".xml", ".txt", ".json", ".csv"}, read_boxes);
  if (target == "skeletons") return of_files({".csv", ".txt", ".skeleton", ".json", ".npy"}, describe_skeleton);
  if (target == "stored") return {open_stored, open_signed, open_graph};
  if (target == "experiments") return {parse_experiment};
  if (target == "lists") {
    return {read_given, of_files({".csv"}, scan_file)[0], of_files({".jsonl"}, scan_file)[0], read_layout,
            [](const std::string& bytes) { sbatch_request({.tasks = 4, .sbatch = {bytes}}, false); }};
  }
  if (target == "captions") return of_files({".csv", ".jsonl", ".txt"}, scan_twins);
  if (target == "headers") {
    return {read_image_metadata, exif_orientation, parse_yolo_yaml,
            [](const std::string& bytes) { decode_export_record(bytes, {}); },
            [](const std::string& bytes) {
              for (const char* const name : {"input.json", "input.xml", "input.txt"})
                file_type(as_file(name, bytes));
            }};
  }
  if (target == "meshes")
    return {[](const std::string& bytes) { load_mesh({as_file("input.off", bytes)}, "auto"); }, read_mesh_text};
  if (target == "media") return {show_picture, show_video};
  fail<UsageError>("LUPI_FUZZ_TARGET names no target");
}

}  // namespace
}  // namespace lupi

extern "C" int LLVMFuzzerTestOneInput(const std::uint8_t* data, std::size_t size) {
  static const std::vector<lupi::Parser> parsers = lupi::parsers_of(lupi::environment("LUPI_FUZZ_TARGET"));
  if (size > 0) lupi::problem_of([&] { parsers[data[0] % parsers.size()]({data + 1, data + size}); });
  return 0;
}
