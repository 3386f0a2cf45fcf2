// The files that a mesh names. The names were written on another machine, so they are matched loosely.

#include "extract/geometry/mesh_files/companions.h"

#include <boost/regex.hpp>
#include <charconv>
#include <map>
#include <mutex>

#include "core/json.h"
#include "core/text.h"
#include "extract/geometry/mesh.h"
#include "extract/geometry/mesh_files/readers.h"
#include "extract/unicode.h"

namespace lupi {
namespace {

/// Without the escapes of a URL and of XML, and with forward slashes.
std::string unescaped_name(std::string_view name) {
  std::string plain;
  for (std::size_t i = 0; i < name.size(); ++i) {
    const std::string_view digits = name.substr(i + 1, 2);
    const char* const end = std::to_address(digits.end());
    unsigned char byte = 0;
    if (name[i] == '%' && digits.size() == 2 &&
        std::from_chars(std::to_address(digits.begin()), end, byte, 16).ptr == end && byte != 0) {
      plain += static_cast<char>(byte);
      i += digits.size();
    } else {
      plain += name[i] == '\\' ? '/' : name[i];
      if (name.substr(i).starts_with("&amp;")) i += 4;
    }
  }
  return plain;
}

/// The form under which two names are of one file on Windows or a Mac.
std::string loose_name(std::string_view name) { return case_folded(composed(unescaped_name(name))); }

/// The entry of a folder with this name, however it is spelled; empty if there is none.
fs::path entry_like(const fs::path& folder, const std::string& name) {
  std::error_code error;
  if (fs::exists(folder / name, error)) return folder / name;

  // Thousands of meshes in one folder may each lack a file, so the last few listings are kept.
  constexpr std::size_t kMostListings = 64;
  static std::mutex mutex;
  static std::map<fs::path, std::map<std::string, fs::path>> listings;
  const std::scoped_lock lock(mutex);
  if (listings.size() > kMostListings) listings.clear();
  const auto [listing, is_new] = listings.try_emplace(folder);
  if (is_new) {
    for (fs::directory_iterator at(folder.empty() ? "." : folder, error), end; at != end; at.increment(error)) {
      const fs::path entry = at->path().filename();
      fs::path& kept = listing->second[loose_name(entry.native())];
      if (kept.empty() || entry < kept) kept = entry;
    }
  }
  const auto found = listing->second.find(loose_name(name));
  return found != listing->second.end() ? folder / found->second : fs::path();
}

/// The regular file at this path from a folder; empty if there is none.
fs::path file_like(fs::path folder, const fs::path& path) {
  for (const fs::path& step : path.lexically_normal()) {
    folder = entry_like(folder, step);
    if (folder.empty()) return {};
  }
  std::error_code error;
  return fs::is_regular_file(folder, error) ? folder : fs::path();
}

/// The name as given; without a material's options before it; or where files usually lie once they have moved.
fs::path find_named_file(const fs::path& folder, const std::string& name) {
  constexpr std::size_t kMostOptionWords = 24;
  const std::string plain = unescaped_name(name);
  std::vector<fs::path> paths{plain};
  for (std::size_t space = plain.find(' '); space != std::string::npos && paths.size() < kMostOptionWords;
       space = plain.find(' ', space + 1)) {
    paths.emplace_back(plain.substr(space + 1));
  }
  paths.push_back(fs::path(plain).filename());
  paths.push_back("textures" / fs::path(plain).filename());
  for (const fs::path& path : paths) {
    if (fs::path found = file_like(folder, path); !found.empty()) return found;
  }
  return {};
}

Strings names_in(const fs::path& file) {
  static const boost::regex uri(R"x("uri"\s*:\s*"(?!data:)([^"]{1,1000})")x");
  static const std::map<std::string, boost::regex> references{
      {".obj", boost::regex(R"(mtllib[ \t]+([^\r\n]{1,1000}))")},
      {".mtl", boost::regex(R"(map_Kd[ \t]+([^\r\n]{1,1000}))", boost::regex::icase)},
      {".gltf", uri},
      {".glb", uri},
      {".dae", boost::regex(R"(<(?:init_from|ref)>\s*(?:file://)?([^<]{1,1000})<)")},
      {".ply", boost::regex(R"(comment TextureFile ([^\r\n]{1,1000}))")}};
  const std::string extension = extension_of(file);
  const auto pattern = references.find(extension);
  if (pattern == references.end() || InputFile(file).size() == 0) return {};

  const std::string text = read_mesh_file(file);
  Strings names;
  for (boost::sregex_iterator match(text.begin(), text.end(), pattern->second), end; match != end; ++match) {
    names.emplace_back(trim(match->str(1)));
    if (!extension.starts_with(".gl")) continue;
    const Json unquoted = Json::parse('"' + names.back() + '"', nullptr, false);
    if (unquoted.is_string()) names.back() = unquoted.get<std::string>();
  }
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

}  // namespace

std::vector<fs::path> mesh_companions(const fs::path& mesh) {
  std::vector<fs::path> found;
  const auto follow = [&](const fs::path& file) {
    for (const std::string& name : names_in(file)) {
      fs::path path = find_named_file(file.parent_path(), name);
      // An OBJ file that was renamed with its materials still has their old name.
      if (path.empty() && extension_of(file) == ".obj")
        path = file_like(file.parent_path(), file.filename().replace_extension(".mtl"));
      if (!path.empty() && !contains(found, path)) found.push_back(path);
    }
  };
  follow(mesh);
  for (const fs::path& file : std::vector(found)) follow(file);
  return found;
}

const fs::path* listed_file(const std::vector<fs::path>& files, const std::string& name) {
  const fs::path wanted = fs::path(unescaped_name(name)).lexically_normal();
  const std::string loose = loose_name(wanted.native());
  const fs::path* best = nullptr;
  int best_rank = 0;
  for (const fs::path& file : files) {
    if (loose_name(file.filename().native()) != fs::path(loose).filename()) continue;
    // Files of one name may lie in several folders, or differ only in case.
    const std::string path = file.lexically_normal();
    const int rank =
        1 + static_cast<int>(loose_name(path).ends_with(loose)) + static_cast<int>(path.ends_with(wanted.native()));
    if (rank <= best_rank) continue;
    best = &file;
    best_rank = rank;
  }
  return best;
}

}  // namespace lupi
