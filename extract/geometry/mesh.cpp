#include "extract/geometry/mesh.h"

#include <assimp/DefaultIOSystem.h>
#include <assimp/postprocess.h>
#include <assimp/scene.h>

#include <assimp/Importer.hpp>
#include <boost/regex.hpp>
#include <map>

#include "extract/extractor.h"
#include "extract/formats.h"
#include "extract/geometry/render.h"
#include "extract/media/image.h"

namespace lupi {
namespace {

constexpr double kMostFaces = 5e6;
constexpr std::uint64_t kLargestMeshFile = 512U << 20U;

void check_faces(double count) {
  if (count > kMostFaces) fail("{:.0f} faces or vertices is over the limit of {:.0f}", count, kMostFaces);
}

std::string read_mesh_file(const fs::path& path) {
  const InputFile file(path);
  if (file.size() == 0) fail("empty file");
  if (file.size() > kLargestMeshFile) fail("over the limit of {} MB for a mesh", kLargestMeshFile >> 20U);
  return file.read(0, file.size());
}

/// A name inside a mesh file as a relative path: exporters write backslashes and URL escapes.
fs::path named_path(std::string name) {
  std::ranges::replace(name, '\\', '/');
  static const boost::regex space("%20");
  return fs::path(boost::regex_replace(name, space, " ")).lexically_normal();
}

void add_named_files(const fs::path& file, const boost::regex& pattern, std::vector<fs::path>& found) {
  const std::string text = read_mesh_file(file);
  const fs::path folder = file.parent_path();
  for (boost::sregex_iterator match(text.begin(), text.end(), pattern), end; match != end; ++match) {
    const std::string name(trim(match->str(1)));
    // The name as given; its last word, after a material's options; or the file beside the mesh, once it has moved.
    for (const fs::path& path :
         {named_path(name), named_path(name.substr(name.rfind(' ') + 1)), named_path(name).filename()}) {
      std::error_code ignored;
      if (!fs::is_regular_file(folder / path, ignored)) continue;
      if (!contains(found, folder / path)) found.push_back(folder / path);
      break;
    }
  }
}

/// The listed file that a name inside the mesh refers to, or null.
const fs::path* listed_file(const std::vector<fs::path>& files, const std::string& name) {
  const fs::path wanted = named_path(name);
  const fs::path* best = nullptr;
  for (const fs::path& file : files) {
    if (file.filename() == wanted.filename() && (best == nullptr || file.string().ends_with(wanted.string())))
      best = &file;
  }
  return best;
}

/// Lets Assimp open the listed files only, so that nothing outside the cache key can change a render.
class ListedFiles final : public Assimp::IOSystem {
 public:
  explicit ListedFiles(const std::vector<fs::path>& files) : files_(files) {}

  bool Exists(const char* name) const override { return listed_file(files_, name) != nullptr; }

  Assimp::IOStream* Open(const char* name, const char* mode) override {
    const fs::path* const file = listed_file(files_, name);
    return file != nullptr ? disk_.Open(file->c_str(), mode) : nullptr;
  }

  void Close(Assimp::IOStream* stream) override { disk_.Close(stream); }
  char getOsSeparator() const override { return '/'; }

 private:
  const std::vector<fs::path>& files_;
  Assimp::DefaultIOSystem disk_;
};

const aiScene* import_scene(Assimp::Importer& importer, const std::vector<fs::path>& files) {
  constexpr unsigned kSteps =
      aiProcess_ValidateDataStructure | aiProcess_Triangulate | aiProcess_PreTransformVertices;
  std::string bytes = read_mesh_file(files[0]);
  const std::string extension = extension_of(files[0]);
  // Assimp allocates whatever a header announces.
  static const boost::regex counts(R"((?:element \w+|OFF\s*\d+)\s+(\d+)|OFF\s*(\d+))");
  const std::string head = extension == ".off" || extension == ".ply" ? bytes.substr(0, 4096) : "";
  for (boost::sregex_iterator match(head.begin(), head.end(), counts), end; match != end; ++match) {
    for (const std::string& word : split(boost::regex_replace(match->str(), boost::regex(R"(\D+)"), " "), ' ')) {
      check_faces(to_number(word).value_or(0));
      if (to_number(word) > bytes.size()) fail("truncated mesh");
    }
  }
  if (extension == ".off") {
    if (bytes.starts_with("OFF")) bytes.insert(3, "\n");  // ModelNet fuses the first two lines.
    return importer.ReadFileFromMemory(bytes.data(), bytes.size(), kSteps, "off");
  }
  importer.SetIOHandler(std::make_unique<ListedFiles>(files).release());
  return importer.ReadFile(files[0].string(), kSteps);
}

/// Empty if the material has no texture, or none that can be read: the shape is still worth having.
cv::Mat load_texture(const aiScene& scene, const std::string& name, const std::vector<fs::path>& files) {
  cv::Mat texture;
  problem_of([&] {
    const aiTexture* const embedded = scene.GetEmbeddedTexture(name.c_str());
    if (embedded != nullptr && embedded->mHeight == 0) {
      texture = decode_image({reinterpret_cast<const char*>(embedded->pcData), embedded->mWidth}).pixels;
    } else if (const fs::path* const file = listed_file(files, name)) {
      texture = decode_image(read_file(*file)).pixels;
    }
    if (!texture.empty()) texture = resized(texture, scaled_size(texture.size(), 1, 1, 512));
  });
  return texture;
}

void append_part(const aiScene& scene, const aiMesh& part, bool has_materials, Mesh& mesh) {
  aiColor3D diffuse(0.7F, 0.7F, 0.7F);
  if (has_materials) scene.mMaterials[part.mMaterialIndex]->Get(AI_MATKEY_COLOR_DIFFUSE, diffuse);
  const auto first = static_cast<std::uint32_t>(mesh.vertices.size());
  for (unsigned i = 0; i < part.mNumVertices; ++i) {
    const aiVector3D& p = part.mVertices[i];
    const aiColor4D c =
        part.HasVertexColors(0) ? part.mColors[0][i] : aiColor4D(diffuse.r, diffuse.g, diffuse.b, 1);
    const aiVector3D uv = part.HasTextureCoords(0) ? part.mTextureCoords[0][i] : aiVector3D();
    if (!std::isfinite(p.x + p.y + p.z + uv.x + uv.y)) fail("a vertex is not finite");
    mesh.vertices.push_back({{p.x, p.y, p.z}, {c.r, c.g, c.b}, {uv.x, uv.y}});
  }
  for (const aiFace& face : std::span(part.mFaces, part.mNumFaces)) {
    if (face.mNumIndices != 3) continue;
    mesh.triangles.push_back(
        {{first + face.mIndices[0], first + face.mIndices[1], first + face.mIndices[2]}, part.mMaterialIndex});
  }
}

/// Turns `up` to y, and fits the mesh into the unit ball.
void stand_upright(Mesh& mesh, const std::string& up) {
  const int axis = up.back() - 'x';
  const float sign = up[0] == '-' ? -1 : 1;
  cv::Vec3f low = cv::Vec3f::all(FLT_MAX);
  cv::Vec3f high = -low;
  for (Mesh::Vertex& vertex : mesh.vertices) {
    const cv::Vec3f p = vertex.position;
    vertex.position = {p[(axis + 2) % 3], sign * p[axis], sign * p[(axis + 1) % 3]};
    for (int i = 0; i < 3; ++i) {
      low[i] = std::min(low[i], vertex.position[i]);
      high[i] = std::max(high[i], vertex.position[i]);
    }
  }
  double radius = 0;
  for (Mesh::Vertex& vertex : mesh.vertices) {
    vertex.position -= low / 2 + high / 2;
    radius = std::max(radius, cv::norm(cv::Vec3d(vertex.position)));
  }
  if (radius == 0) fail("the mesh has no extent");
  for (Mesh::Vertex& vertex : mesh.vertices) vertex.position = cv::Vec3d(vertex.position) / radius;
}

}  // namespace

std::vector<Format> mesh_formats() { return {{"mesh", FileType::mesh, ".obj .off .ply .stl .gltf .glb .dae"}}; }

std::vector<fs::path> mesh_companions(const fs::path& mesh) {
  static const std::map<std::string, boost::regex> references{
      {".obj", boost::regex(R"(mtllib[ \t]+([^\r\n]{1,1000}))")},
      {".mtl", boost::regex(R"(map_Kd[ \t]+([^\r\n]{1,1000}))", boost::regex::icase)},
      {".gltf", boost::regex(R"x("uri"\s*:\s*"([^"]{1,1000})")x")},
      {".dae", boost::regex(R"(<(?:init_from|ref)>(?:file://)?([^<]{1,1000})<)")},
      {".ply", boost::regex(R"(comment TextureFile ([^\r\n]{1,1000}))")}};
  std::vector<fs::path> found;
  const auto follow = [&](const fs::path& file) {
    if (const auto pattern = references.find(extension_of(file)); pattern != references.end()) {
      add_named_files(file, pattern->second, found);
    }
  };
  follow(mesh);
  for (const fs::path& file : std::vector(found)) follow(file);
  return found;
}

Mesh load_mesh(const std::vector<fs::path>& files, const std::string& up) {
  Assimp::Importer importer;
  const aiScene* const scene = import_scene(importer, files);
  if (scene == nullptr) fail("not a mesh that can be read: {:.200}", split(importer.GetErrorString(), '\n')[0]);

  const std::string extension = extension_of(files[0]);
  const bool from_cad = extension == ".off" || extension == ".stl";
  Mesh mesh;
  std::map<std::string, cv::Mat> textures;
  for (const aiMaterial* const material : std::span(scene->mMaterials, scene->mNumMaterials)) {
    aiString name;
    material->GetTexture(aiTextureType_DIFFUSE, 0, &name);
    if (!textures.contains(name.C_Str())) textures[name.C_Str()] = load_texture(*scene, name.C_Str(), files);
    mesh.textures.push_back(textures[name.C_Str()]);
  }
  for (const aiMesh* const part : std::span(scene->mMeshes, scene->mNumMeshes)) {
    check_faces(static_cast<double>(mesh.triangles.size() + part->mNumFaces));
    append_part(*scene, *part, !from_cad && extension != ".ply", mesh);
  }
  if (mesh.triangles.empty()) fail("the mesh has no faces");
  stand_upright(mesh, up != "auto" ? up : from_cad ? "z" : "y");
  return mesh;
}

}  // namespace lupi
