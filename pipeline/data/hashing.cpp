#include "pipeline/data/hashing.h"

namespace lupi {
namespace {

Digest content_of(const Input& input, std::span<const FileDigest> files) {
  Hasher hasher;
  hasher.add(input.kind).add(input.frame_files).add(input.poses);
  if (input.kind == InputKind::text) hasher.add(input.text);
  for (std::size_t i = 0; i < files.size(); ++i) {
    hasher.add(files[i].content);
    // A mesh finds its companions by name, and some readers go by the extension.
    if (input.kind == InputKind::mesh && i > 0) hasher.add(input.files[i].filename().native());
  }
  if (!files.empty() && (input.kind == InputKind::mesh || input.kind == InputKind::skeleton))
    hasher.add(extension_of(input.files[0]));
  if (const auto& box = input.region)
    hasher.add(std::vector{box->left, box->top, box->right, box->bottom, box->frame_width, box->frame_height});
  if (!input.interval.whole()) hasher.add(input.interval.start).add(input.interval.end).add(input.interval.seconds);
  return hasher.digest();
}

Digest combined_stamp(std::span<const FileDigest> files) {
  Hasher hasher;
  for (const FileDigest& file : files) hasher.add(file.stamp);
  return hasher.digest();
}

struct ItemInput {
  const Item* item = nullptr;
  Input* input = nullptr;
};

std::vector<ItemInput> inputs_to_read(Source& source) {
  // A vocabulary is learned from all items, so that choosing other classes does not change it.
  const bool all = std::ranges::any_of(source.recipe, &RecipePart::needs_vocabulary);
  std::vector<ItemInput> inputs;
  for (Item& item : source.items) {
    if (!item.wanted && !all) continue;
    for (Input& input : item.inputs) {
      if (!input.files.empty() || !input.poses.empty() || !input.text.empty())
        inputs.push_back({.item = &item, .input = &input});
    }
  }
  return inputs;
}

}  // namespace

void hash_inputs(Source& source, Cache& cache, Observer& observer) {
  const std::vector<ItemInput> inputs = inputs_to_read(source);
  std::vector<const fs::path*> files;
  for (const auto& [item, input] : inputs) {
    for (const fs::path& file : input->files) files.push_back(&file);
  }
  const std::vector<FileDigest> digests = digest_files(files, cache, observer);

  std::span<const FileDigest> remaining(digests);
  for (const auto& [item, input] : inputs) {
    const std::span<const FileDigest> own = remaining.first(input->files.size());
    remaining = remaining.subspan(own.size());
    const auto bad = std::ranges::find_if(own, [](const FileDigest& digest) { return !digest.problem.empty(); });
    if (bad == own.end()) {
      input->content = content_of(*input, own);
      input->stamp = combined_stamp(own);
    } else if (item->wanted) {
      source.skipped.push_back({.path = input_name(*input, item->id), .reason = bad->problem});
    }
  }
}

bool has_changed(const Input& input) {
  std::vector<FileDigest> now(input.files.size());
  for (std::size_t f = 0; f < now.size(); ++f) now[f].stamp = stamp_of_file(input.files[f]);
  return combined_stamp(now) != input.stamp;
}

}  // namespace lupi
