#include "pipeline/output_folder.h"

#include <unistd.h>

#include "core/json.h"
#include "pipeline/console.h"
#include "pipeline/sources/readers.h"

namespace lupi {

OutputFolder::OutputFolder(fs::path folder, const Strings& names) : folder_(std::move(folder)) {
  fs::path existing = folder_;
  while (!fs::exists(existing)) existing = existing.parent_path();
  if (!fs::is_directory(existing)) fail("the output folder cannot be made: {} is a file", existing.string());
  if (::access(existing.c_str(), W_OK) != 0)
    fail("the output folder cannot be written: {} is read-only", existing.string());
  if (const fs::path record = folder_ / kRunRecord; fs::exists(record)) {
    const Json json = parse_json(read_file(record), record.string());
    try {
      json.at("run").get_to(run_);
      json.at("files").get_to(files_);
    } catch (const Json::exception&) {
      fail("{} is damaged; choose another output folder", record.string());
    }
    std::erase_if(files_, [](const auto& entry) {
      return entry.first.starts_with('/') || entry.first.find("..") != std::string::npos;
    });
  }
  for (const std::string& name : names) check_free(name);
}

void OutputFolder::check_free(const std::string& name) const {
  if (!files_.contains(name) && fs::exists(fs::symlink_status(folder_ / name))) {
    fail("{} was not written by lupi, and would be overwritten; move it, or choose another folder with -o",
         (folder_ / name).string());
  }
}

void OutputFolder::set_aside_if_edited(const std::string& name) const {
  const fs::path file = folder_ / name;
  if (!fs::exists(file) || contains(files_.at(name), digest_of_file(file).hex())) return;
  fs::path kept;
  for (int n = 1; kept.empty() || fs::exists(kept); ++n) {
    kept = file.parent_path() / fmt::format("{}.edited-{}{}", file.stem().string(), n, file.extension().string());
  }
  fs::rename(file, kept);
  say("{} had been edited, and is kept as {}", name, kept.filename().string());
}

void OutputFolder::begin(const Digest& run) {
  if (run_ == run.hex()) return;
  for (const auto& [name, digests] : files_) {
    set_aside_if_edited(name);
    fs::remove(folder_ / name);
  }
  files_.clear();
  run_ = run.hex();
  save_record();
}

void OutputFolder::write(const std::string& name, std::string_view bytes) {
  check_free(name);
  if (files_.contains(name)) set_aside_if_edited(name);
  // The record comes first, so that no crash leaves a file that it does not own.
  Strings& digests = files_[name];
  if (const std::string digest = digest_of(bytes).hex(); !contains(digests, digest)) {
    digests = {digest};
    if (fs::exists(folder_ / name)) digests.push_back(digest_of_file(folder_ / name).hex());
    save_record();
  }
  write_file(folder_ / name, bytes);
}

std::string OutputFolder::written(const std::string& name) const {
  if (!files_.contains(name) || !fs::exists(folder_ / name)) return "";
  std::string bytes = read_file(folder_ / name);
  return contains(files_.at(name), digest_of(bytes).hex()) ? bytes : "";
}

void OutputFolder::save_record() const {
  write_file(folder_ / kRunRecord, dump_json({{"version", 1}, {"run", run_}, {"files", files_}}, 1));
}

}  // namespace lupi
