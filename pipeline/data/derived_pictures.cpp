#include "pipeline/data/derived_pictures.h"

#include <boost/regex.hpp>
#include <map>
#include <set>
#include <unordered_set>

#include "pipeline/data/folder_layout.h"
#include "pipeline/data/paths.h"

namespace lupi {
namespace {

bool is_flow_image(std::string_view file) {
  return stem_of(file).starts_with("flow_x_") || stem_of(file).starts_with("flow_y_");
}

/// The folders, of these and of those above them, that are named for masks and lie beside one of pictures.
std::set<std::string_view> mask_folders(const std::set<std::string_view>& folders) {
  static const boost::regex masks(
      "(.*[ _-])?(masks?|labels?|annotations?|ground[ _-]?truth|gt|trimaps|seg|segmentations?(class|object)?)",
      boost::regex::icase);
  std::set<std::string_view> named;
  std::set<std::string_view> above_pictures;
  for (std::string_view folder : folders) {
    for (; !folder.empty(); folder = parent_of(folder)) {
      if (names_pictures(stem_of(folder))) above_pictures.insert(parent_of(folder));
      if (boost::regex_match(std::string(stem_of(folder)), masks)) named.insert(folder);
    }
  }
  std::erase_if(named, [&](std::string_view folder) { return !above_pictures.contains(parent_of(folder)); });
  return named;
}

/// The masks that are named as their picture is, and then _mask or the like.
std::unordered_set<std::string> masks_by_name(const Strings& pictures) {
  static const boost::regex mask(R"((.+)[ _.-](mask|seg|segmentation|gt)([ _-]?\d+)?)", boost::regex::icase);
  std::map<std::string, std::string> picture_of;
  for (const std::string& file : pictures) {
    const std::string name = lower(stem_of(file));
    const auto has = [&](std::string_view word) { return name.find(word) != std::string::npos; };
    if (!has("mask") && !has("seg") && !has("gt")) continue;  // This spares the regex on most names.
    const std::string id = id_of(file);
    if (boost::smatch match; boost::regex_match(id, match, mask)) picture_of[file] = match.str(1);
  }
  if (picture_of.empty()) return {};

  std::unordered_set<std::string> ids;
  for (const std::string& file : pictures) ids.insert(id_of(file));
  std::unordered_set<std::string> masks;
  for (const auto& [file, picture] : picture_of) {
    if (ids.contains(picture)) masks.insert(file);
  }
  return masks;
}

}  // namespace

Strings take_derived_pictures(Strings& pictures) {
  std::set<std::string_view> folders;  // Those that hold more than flow.
  for (const std::string& file : pictures) {
    if (!is_flow_image(file)) folders.insert(parent_of(file));
  }
  const std::set<std::string_view> of_masks = mask_folders(folders);
  const std::unordered_set<std::string> masks = masks_by_name(pictures);
  const auto is_derived = [&](const std::string& file) {
    for (std::string_view folder = parent_of(file); !folder.empty(); folder = parent_of(folder)) {
      if (of_masks.contains(folder)) return true;
    }
    return masks.contains(file) || (is_flow_image(file) && folders.contains(parent_of(file)));
  };

  Strings derived;
  std::ranges::copy_if(pictures, std::back_inserter(derived), is_derived);
  std::erase_if(pictures, [&](const std::string& file) { return std::ranges::binary_search(derived, file); });
  return derived;
}

}  // namespace lupi
