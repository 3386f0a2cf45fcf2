#include "pipeline/report/output_folder.h"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include "core/json.h"
#include "pipeline/data/readers.h"

namespace lupi {
namespace {

constexpr const char* kModelName = "model.lupi";
constexpr const char* kSummaryName = "summary.json";

/// The contents of .lupi-run.json.
struct RunRecord {
  std::string run{};                       ///< RunIdentity::asked.
  std::string resolved{};                  ///< RunIdentity::resolved.
  std::map<std::string, Strings> files{};  ///< The digests that each may have: two while one replaces the other.

  static RunRecord read(const fs::path& folder) {
    const fs::path path = folder / kRunRecord;
    RunRecord record;
    if (!fs::exists(path)) return record;
    const Json json = parse_json(read_file(path), path.string());
    try {
      json.at("run").get_to(record.run);
      json.at("files").get_to(record.files);
      record.resolved = json.value("resolved", record.run);
    } catch (const Json::exception&) {
      fail("{} is damaged; choose another output folder", path.string());
    }

    // An edited record must not make lupi remove anything outside the folder.
    std::erase_if(record.files, [](const auto& entry) {
      return entry.first.starts_with('/') || entry.first.find("..") != std::string::npos;
    });
    return record;
  }

  std::string text() const {
    return dump_json({{"version", 1}, {"run", run}, {"resolved", resolved}, {"files", files}}, 1);
  }

  bool is_of(const RunIdentity& identity) const {
    return run == identity.asked.hex() || resolved == identity.resolved.hex();
  }

  /// Whether the file is there as lupi wrote it.
  bool is_intact(const fs::path& folder, const std::string& name) const {
    return files.contains(name) && fs::is_regular_file(fs::symlink_status(folder / name)) &&
           contains(files.at(name), digest_of_file(folder / name).hex());
  }
};

bool is_taken(const fs::path& path) { return fs::exists(fs::symlink_status(path)); }

void check_free(const fs::path& folder, const RunRecord& record, const std::string& name) {
  if (!record.files.contains(name) && is_taken(folder / name)) {
    fail("{} was not written by lupi, and would be overwritten; move it, or choose another folder with -o",
         (folder / name).string());
  }
}

/// Renames a file to NAME.REASON-N.EXTENSION. The record never lists that name, so lupi leaves it alone from then
/// on.
std::string set_aside(const fs::path& file, std::string_view reason) {
  for (int n = 1;; ++n) {
    std::string name = fmt::format("{}.{}-{}{}", file.stem().string(), reason, n, file.extension().string());
    if (is_taken(file.parent_path() / name)) continue;
    fs::rename(file, file.parent_path() / name);
    return name;
  }
}

/// A hidden folder in which new files wait until all are whole. While it lives, no other process has one there.
class StagingFolder {
 public:
  explicit StagingFolder(const fs::path& output) : path_(output / ".lupi-staging") {
    fs::create_directories(output);
    lock_ = ::open((output / ".lupi-lock").c_str(), O_RDWR | O_CREAT | O_CLOEXEC, 0666);
    if (lock_ < 0) fail("cannot write in {}: {}", output.string(), std::generic_category().message(errno));
    // Any other failure is that of a cluster file system without locks, where one run at a time must still work.
    while (::flock(lock_, LOCK_EX) != 0 && errno == EINTR) {
    }
    clear();  // What a killed process left.
  }
  StagingFolder(const StagingFolder&) = delete;
  StagingFolder& operator=(const StagingFolder&) = delete;
  ~StagingFolder() {
    clear();
    ::close(lock_);
  }

  void write(const fs::path& name, std::string_view bytes) const { write_file(path_ / name, bytes); }
  void move_out(const fs::path& name) const { fs::rename(path_ / name, path_.parent_path() / name); }

 private:
  void clear() const {
    std::error_code ignored;
    fs::remove_all(path_, ignored);
  }

  fs::path path_;
  int lock_ = -1;
};

/// Clears the way for new files. An intact model stays if it has a successor, which replaces it in one step.
void retire_files(const fs::path& folder, const RunRecord& old, const OutputFiles& files, bool same_run,
                  Observer& observer) {
  Strings names;
  for (const auto& [name, digests] : old.files) {
    if (is_taken(folder / name) && (!same_run || files.contains(name))) names.push_back(name);
  }

  // The summary goes first and comes back last, so that a folder with a summary holds a whole run.
  std::ranges::stable_partition(names, [](const std::string& name) { return name == kSummaryName; });
  for (const std::string& name : names) {
    if (!old.is_intact(folder, name)) {
      const std::string kept = set_aside(folder / name, "edited");
      observer.say("{} had been edited, and is kept as {}", name, kept);
    } else if (name == kModelName && !files.contains(name)) {
      const std::string kept = set_aside(folder / name, "earlier");
      observer.say("{} belongs to an earlier run, and is set aside as {}", name, kept);
    } else if (name != kModelName && !same_run) {
      fs::remove(folder / name);
    }
  }
}

void replace_run(const fs::path& folder, const RunIdentity& run,
                 const std::function<OutputFiles(const OutputFolder::Earlier&)>& compose, Observer& observer) {
  const StagingFolder staging(folder);
  const RunRecord old = RunRecord::read(folder);
  const bool same_run = old.is_of(run);
  const OutputFiles files = compose([&](const std::string& name) {
    return same_run && old.is_intact(folder, name) ? read_file(folder / name) : "";
  });

  // While files are exchanged, the record owns both the old and the new. Between two runs, it names neither.
  RunRecord between = same_run ? old : RunRecord{.files = old.files};
  RunRecord finished = same_run ? old : RunRecord{.run = run.asked.hex(), .resolved = run.resolved.hex()};
  if (run.resolved != run.asked) finished.resolved = run.resolved.hex();
  Strings names;
  for (const auto& [name, bytes] : files) {
    check_free(folder, old, name);
    fs::create_directories((folder / name).parent_path());
    staging.write(name, bytes);
    finished.files[name] = {digest_of(bytes).hex()};
    between.files[name].push_back(finished.files[name][0]);
    names.push_back(name);
  }

  staging.write(kRunRecord, between.text());
  staging.move_out(kRunRecord);
  staging.write(kRunRecord, finished.text());

  // From here on no space is needed. The model comes first, so that no new file ever lies beside the old model.
  retire_files(folder, old, files, same_run, observer);
  std::ranges::stable_sort(
      names, {}, [](const std::string& name) { return std::pair(name != kModelName, name == kSummaryName); });
  for (const std::string& name : names) staging.move_out(name);
  staging.move_out(kRunRecord);
}

}  // namespace

OutputFolder::OutputFolder(fs::path folder, const Strings& names) : folder_(std::move(folder)) {
  fs::path existing = folder_;
  while (!fs::exists(existing)) existing = existing.parent_path();
  if (!fs::is_directory(existing)) fail("the output folder cannot be made: {} is a file", existing.string());
  if (::access(existing.c_str(), W_OK) != 0)
    fail("the output folder cannot be written: {} is read-only", existing.string());

  // Another run may be writing here. It records a file before the file appears, so the record is read last.
  Strings taken = names;
  std::erase_if(taken, [&](const std::string& name) { return !is_taken(folder_ / name); });
  const RunRecord record = RunRecord::read(folder_);
  for (const std::string& name : taken) check_free(folder_, record, name);
}

bool OutputFolder::holds_a_run() const { return !RunRecord::read(folder_).files.empty(); }

void OutputFolder::publish(const RunIdentity& run, const std::function<OutputFiles(const Earlier&)>& compose,
                           Observer& observer) const {
  try {
    replace_run(folder_, run, compose, observer);
  } catch (const fs::filesystem_error& error) {
    fail("cannot write {}: {}", error.path1().string(), error.code().message());
  }
}

}  // namespace lupi
