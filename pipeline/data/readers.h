#pragma once

#include "extract/formats.h"
#include "pipeline/data/source.h"

namespace lupi {

class TreeFiles;

/// Marks an output folder, which is never read as data.
inline constexpr std::string_view kRunRecord = ".lupi-run.json";

/// The relative path of every file below a folder, sorted, without system litter. Links are followed,
/// and no folder is listed twice.
Strings walk(const fs::path& root, std::vector<Skipped>& skipped);

/// The input of a file, or of a list of frames.
Input make_input(Media media, std::vector<fs::path> files);

void read_tree(Source& source, const ScanOptions& options);

/// Adds an item for each image that the box files describe. Its image is found beside them, or left for pairing.
void add_box_items(Source& source, TreeFiles& files);

/// Gives the items of a tree their classes, parts and folders: from their ids, or from the label files among them.
void place_items(Source& source, TreeFiles& files, const ScanOptions& options);

}  // namespace lupi
