#pragma once

#include <cstdint>
#include <filesystem>
#include <span>
#include <string>
#include <string_view>

namespace lupi {

namespace fs = std::filesystem;

/// The largest file that is read whole.
inline constexpr std::uint64_t kMaxWholeFile = 4ULL << 30U;

/// A file open for reading. It stays readable after its name is removed.
class InputFile {
 public:
  explicit InputFile(fs::path path);
  InputFile(const InputFile&) = delete;
  InputFile& operator=(const InputFile&) = delete;
  ~InputFile();

  const fs::path& path() const { return path_; }
  std::uint64_t size() const { return size_; }

  /// Fills `into` from `offset` on, or throws.
  void read(std::uint64_t offset, std::span<char> into) const;
  std::string read(std::uint64_t offset, std::uint64_t length) const;

 private:
  fs::path path_;
  int descriptor_;
  std::uint64_t size_ = 0;
};

/// A file that appears under its name, whole and synced, only on `commit`.
class OutputFile {
 public:
  /// Ends the name of a file that is still being written.
  static constexpr std::string_view kTemporarySuffix = ".lupi-tmp";

  explicit OutputFile(fs::path path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  void commit();

 private:
  fs::path path_;
  fs::path temporary_;
  int descriptor_ = -1;
};

/// Bytes that can be opened by path, for as long as this lives, without touching a disk.
class MemoryFile {
 public:
  explicit MemoryFile(std::string_view bytes);
  MemoryFile(const MemoryFile&) = delete;
  MemoryFile& operator=(const MemoryFile&) = delete;
  ~MemoryFile();

  fs::path path() const;

 private:
  int descriptor_;
};

std::string read_file(const fs::path& path);

/// UTF-8 text without its byte-order mark. Any other encoding is an error that says so.
std::string read_text(const fs::path& path);

void write_file(const fs::path& path, std::string_view bytes);

/// In lower case, with its dot.
std::string extension_of(const fs::path& path);

/// An environment variable, empty if it is not set.
std::string environment(const char* name);

/// $XDG_CACHE_HOME, or ~/.cache.
fs::path user_cache_folder();

template <class T>
std::string_view bytes_of(const T* values, std::size_t count) {
  return {reinterpret_cast<const char*>(values), count * sizeof(T)};
}

}  // namespace lupi
