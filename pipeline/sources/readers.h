#pragma once

#include "extract/formats.h"
#include "pipeline/sources/source.h"

namespace lupi {

/// Marks an output folder, which is never read as data.
inline constexpr std::string_view kRunRecord = ".lupi-run.json";

/// The relative path of every file below a folder, sorted, without system litter. Links are followed,
/// and no folder is listed twice.
Strings walk(const fs::path& root, std::vector<Skipped>& skipped);

/// The input of a file, or of a list of frames.
Input make_input(Media media, std::vector<fs::path> files);

void read_tree(Source& source, const ScanOptions& options);
void read_manifest(Source& source);

/// Adds an item for each image that these box files describe. Its image is found beside them, or left for pairing.
void add_box_items(Source& source, const fs::path& root, const Strings& box_files, const Strings& image_files);

/// A relative path without its extension.
std::string id_of(std::string_view path);

/// The last part of an id.
std::string_view stem_of(std::string_view id);

bool is_unlabelled_name(std::string_view name);

}  // namespace lupi
