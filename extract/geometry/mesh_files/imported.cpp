// The formats that Assimp reads.

#include <assimp/DefaultIOSystem.h>
#include <assimp/GltfMaterial.h>
#include <assimp/MemoryIOWrapper.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <cfloat>
#include <map>

#include "extract/extractor.h"
#include "extract/geometry/mesh_files/companions.h"
#include "extract/geometry/mesh_files/origin.h"
#include "extract/geometry/mesh_files/ply_header.h"
#include "extract/geometry/mesh_files/readers.h"
#include "extract/media/image.h"

namespace lupi {
namespace {

// As fractions of a mesh's size.
constexpr double kFinestDetail = 1.0 / 8192;  // Errors below this leave a view as it is.
constexpr double kVisibleDetail = 1.0 / 256;  // About a pixel.

/// What a format's materials mean.
enum class Colouring {
  none,     ///< It has none, and those that Assimp makes up are ignored.
  replace,  ///< A texture replaces the vertices' colours, which replace the material's.
  gltf,     ///< The three multiply, and the colours are linear.
};

/// Lets Assimp open the listed files only, so that nothing outside the cache key can change a render.
class ListedFiles final : public Assimp::IOSystem {
 public:
  /// The first file is served from `bytes`.
  ListedFiles(const std::vector<fs::path>& files, const std::string& bytes) : files_(files), bytes_(bytes) {}

  bool Exists(const char* name) const override { return listed_file(files_, name) != nullptr; }

  Assimp::IOStream* Open(const char* name, const char* mode) override {
    const fs::path* const file = listed_file(files_, name);
    if (file != files_.data()) return file != nullptr ? disk_.Open(file->c_str(), mode) : nullptr;
    return std::make_unique<Assimp::MemoryIOStream>(reinterpret_cast<const std::uint8_t*>(bytes_.data()),
                                                    bytes_.size())
        .release();
  }

  void Close(Assimp::IOStream* stream) override { disk_.Close(stream); }
  char getOsSeparator() const override { return '/'; }

 private:
  const std::vector<fs::path>& files_;
  const std::string& bytes_;
  Assimp::DefaultIOSystem disk_;
};

/// Empty if the material has no texture, or none that can be read: the shape is still worth having.
cv::Mat load_texture(const aiScene& scene, const std::string& name, const std::vector<fs::path>& files) {
  constexpr int kLongestSide = 512;
  cv::Mat texture;
  problem_of([&] {
    const aiTexture* const embedded = scene.GetEmbeddedTexture(name.c_str());
    if (embedded != nullptr && embedded->mHeight == 0) {
      texture = decode_image({reinterpret_cast<const char*>(embedded->pcData), embedded->mWidth}).pixels;
    } else if (const fs::path* const file = listed_file(files, name)) {
      texture = decode_image(read_file(*file)).pixels;
    }
    if (!texture.empty()) texture = resized(texture, scaled_size(texture.size(), 1, 1, kLongestSide));
  });
  return texture;
}

float opacity_of(const aiMaterial& material, Colouring colouring) {
  float opacity = 1;
  material.Get(AI_MATKEY_OPACITY, opacity);
  if (colouring == Colouring::none || std::isnan(opacity)) return 1;
  aiString mode;
  material.Get(AI_MATKEY_GLTF_ALPHAMODE, mode);
  if (mode == aiString("OPAQUE")) return 1;
  if (mode != aiString("MASK")) return std::clamp(opacity, 0.0F, 1.0F);

  float cutoff = 0;
  material.Get(AI_MATKEY_GLTF_ALPHACUTOFF, cutoff);
  return opacity >= cutoff ? 1 : 0;
}

/// sRGB's transfer function.
float encoded_light(float linear) {
  return linear <= 0.0031308F ? 12.92F * linear : 1.055F * std::pow(linear, 1 / 2.4F) - 0.055F;
}

/// Gathers a scene's parts, each where its node puts it.
class SceneFlattener {
 public:
  SceneFlattener(const aiScene& scene, const std::vector<fs::path>& files, Colouring colouring)
      : scene_(scene), colouring_(colouring) {
    // The materials of glTF 1 have no base colour, and work as OBJ's do.
    aiColor4D base;
    const bool has_base =
        scene.mNumMaterials > 0 && scene.mMaterials[0]->Get(AI_MATKEY_BASE_COLOR, base) == AI_SUCCESS;
    if (colouring == Colouring::gltf && !has_base) colouring_ = Colouring::replace;

    std::map<std::string, cv::Mat> textures;
    for (const aiMaterial* const material : std::span(scene.mMaterials, scene.mNumMaterials)) {
      aiString name;
      material->GetTexture(aiTextureType_DIFFUSE, 0, &name);
      if (!textures.contains(name.C_Str())) textures[name.C_Str()] = load_texture(scene, name.C_Str(), files);
      surface_.mesh.materials.push_back(
          {.texture = textures[name.C_Str()], .opacity = opacity_of(*material, colouring)});
    }
  }

  Surface flatten() && {
    // Assimp's own step for this works in floats, and would lose a model that a node moves far away.
    std::vector<std::pair<const aiNode*, aiMatrix4x4t<double>>> waiting{{scene_.mRootNode, {}}};
    while (!waiting.empty()) {
      const aiNode& node = *waiting.back().first;
      const aiMatrix4x4t<double> placement =
          waiting.back().second * static_cast<aiMatrix4x4t<double>>(node.mTransformation);
      waiting.pop_back();
      for (const unsigned part : std::span(node.mMeshes, node.mNumMeshes))
        add_part(*scene_.mMeshes[part], placement);
      for (unsigned child = node.mNumChildren; child > 0; --child)
        waiting.emplace_back(node.mChildren[child - 1], placement);
    }
    return std::move(surface_);
  }

 private:
  cv::Vec3f colour_at(const aiMesh& part, unsigned vertex, const cv::Vec3f& diffuse) const {
    const aiColor4D own = part.HasVertexColors(0) ? part.mColors[0][vertex] : aiColor4D(1);
    cv::Vec3f colour(own.r, own.g, own.b);
    if (colouring_ == Colouring::gltf) {
      for (int i = 0; i < 3; ++i) colour[i] = encoded_light(colour[i] * diffuse[i]);
      return colour;
    }
    if (!surface_.mesh.materials[part.mMaterialIndex].texture.empty()) return cv::Vec3f::all(1);
    return part.HasVertexColors(0) ? colour : diffuse;
  }

  void add_part(const aiMesh& part, const aiMatrix4x4t<double>& placement) {
    if ((part.mPrimitiveTypes & aiPrimitiveType_TRIANGLE) == 0) return;
    std::vector<Mesh::Triangle>& triangles = surface_.mesh.triangles;
    const auto first = static_cast<std::uint32_t>(surface_.positions.size());
    check_mesh_count(static_cast<double>(std::max<std::size_t>(triangles.size() + part.mNumFaces, first / 3)));

    const aiMaterial& material = *scene_.mMaterials[part.mMaterialIndex];
    aiColor3D diffuse(kPlainGrey);
    int uv_set = 0;
    if (colouring_ != Colouring::none) material.Get(AI_MATKEY_COLOR_DIFFUSE, diffuse);
    if (colouring_ == Colouring::gltf) material.Get(AI_MATKEY_UVWSRC(aiTextureType_DIFFUSE, 0), uv_set);
    for (unsigned i = 0; i < part.mNumVertices; ++i) {
      const aiVector3t<double> position = placement * static_cast<aiVector3t<double>>(part.mVertices[i]);
      const aiVector3t<double> offset = position - aiVector3t<double>(placement.a4, placement.b4, placement.c4);
      surface_.rounding = std::max(surface_.rounding, FLT_EPSILON * offset.Length());
      const aiVector3D uv = part.HasTextureCoords(uv_set) ? part.mTextureCoords[uv_set][i] : aiVector3D();
      surface_.add_vertex({position.x, position.y, position.z},
                          colour_at(part, i, {diffuse.r, diffuse.g, diffuse.b}), {uv.x, uv.y});
    }
    for (const aiFace& face : std::span(part.mFaces, part.mNumFaces)) {
      if (face.mNumIndices != 3) continue;
      triangles.push_back(
          {.corners = {first + face.mIndices[0], first + face.mIndices[1], first + face.mIndices[2]},
           .material = part.mMaterialIndex});
    }
  }

  const aiScene& scene_;
  Colouring colouring_;
  Surface surface_;
};

/// `bytes` stand in for the first file.
Surface import_surface(const std::vector<fs::path>& files, const std::string& bytes, Colouring colouring) {
  Assimp::Importer importer;
  importer.SetIOHandler(std::make_unique<ListedFiles>(files, bytes).release());
  const aiScene* const scene =
      importer.ReadFile(files[0].string(), aiProcess_ValidateDataStructure | aiProcess_Triangulate);
  if (scene != nullptr) return SceneFlattener(*scene, files, colouring).flatten();

  const std::string reason = importer.GetErrorString();
  if (reason.find("contains no faces") != std::string::npos) fail_without_faces();
  fail("not a mesh that can be read: {:.200}", split(reason, '\n')[0]);
}

double size_of_surface(const Surface& surface) {
  const auto [low, high] = surface.bounds();
  return cv::norm(high - low);
}

using MoveVertices = std::string(const std::string& bytes, const cv::Vec3d& origin);

Surface import_near_origin(const std::vector<fs::path>& files, const std::string& bytes, Colouring colouring,
                           MoveVertices* move) {
  Surface surface = import_surface(files, bytes, colouring);
  if (surface.rounding <= kFinestDetail * size_of_surface(surface)) return surface;

  const auto [low, high] = surface.bounds();
  surface = {};
  return import_surface(files, move(bytes, low / 2 + high / 2), colouring);
}

Surface read_obj(const std::vector<fs::path>& files) {
  return import_near_origin(files, read_mesh_file(files[0]), Colouring::replace, move_vertex_lines);
}

Surface read_stl(const std::vector<fs::path>& files) {
  Surface surface = import_near_origin(files, read_mesh_file(files[0]), Colouring::none, move_vertex_lines);
  surface.up = "z";
  return surface;
}

Surface read_ply(const std::vector<fs::path>& files) {
  const std::string bytes = read_mesh_file(files[0]);
  const auto holds_faces = [](const PlyHeader::Element& element) {
    return element.count > 0 && (element.name == "face" || element.name == "tristrips");
  };
  if (std::ranges::none_of(parse_ply_header(bytes).elements, holds_faces)) fail_without_faces();
  return import_near_origin(files, bytes, Colouring::none, move_ply_vertices);
}

Surface read_gltf(const std::vector<fs::path>& files) {
  return import_surface(files, read_mesh_file(files[0]), Colouring::gltf);
}

Surface read_collada(const std::vector<fs::path>& files) {
  Surface surface = import_surface(files, read_mesh_file(files[0]), Colouring::replace);
  // Exporters disagree on whether a transparency of 0 is clear or solid.
  for (Mesh::Material& material : surface.mesh.materials) material.opacity = 1;
  // The nodes place each part, so the vertices cannot all be moved by one amount.
  if (surface.rounding > kVisibleDetail * size_of_surface(surface)) {
    fail("the mesh is too far from the origin for its size; move it there, or save it as OBJ or PLY");
  }
  return surface;
}

}  // namespace

extern MeshFormat obj_format() {
  return {.format = {.name = "OBJ", .type = FileType::mesh, .extensions = ".obj"}, .read = read_obj};
}

extern MeshFormat ply_format() {
  return {.format = {.name = "PLY", .type = FileType::mesh, .extensions = ".ply"}, .read = read_ply};
}

extern MeshFormat stl_format() {
  return {.format = {.name = "STL", .type = FileType::mesh, .extensions = ".stl"}, .read = read_stl};
}

extern MeshFormat gltf_format() {
  return {.format = {.name = "glTF", .type = FileType::mesh, .extensions = ".gltf .glb"}, .read = read_gltf};
}

extern MeshFormat collada_format() {
  return {.format = {.name = "COLLADA", .type = FileType::mesh, .extensions = ".dae"}, .read = read_collada};
}

}  // namespace lupi
