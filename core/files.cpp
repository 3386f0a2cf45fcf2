#include "core/files.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <boost/locale/utf.hpp>
#include <cerrno>
#include <cstdlib>
#include <random>
#include <system_error>

#include "core/error.h"
#include "core/text.h"

namespace lupi {
namespace {

[[noreturn]] void fail_system(std::string_view action, const fs::path& path) {
  fail("cannot {} {}: {}", action, path.string(), std::generic_category().message(errno));
}

void write_all(int descriptor, std::string_view bytes, const fs::path& path) {
  while (!bytes.empty()) {
    const ssize_t count = ::write(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_system("write", path);
    bytes.remove_prefix(count);
  }
}

}  // namespace

InputFile::InputFile(fs::path path)
    : path_(std::move(path)), descriptor_(::open(path_.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)) {
  if (descriptor_ < 0) fail_system("read", path_);
  struct stat status{};
  if (::fstat(descriptor_, &status) != 0 || !S_ISREG(status.st_mode)) {
    ::close(descriptor_);
    fail("cannot read {}: it is not an ordinary file", path_.string());
  }
  size_ = status.st_size;
}

InputFile::~InputFile() { ::close(descriptor_); }

void InputFile::read(std::uint64_t offset, std::span<char> into) const {
  while (!into.empty()) {
    const ssize_t count = ::pread(descriptor_, into.data(), into.size(), static_cast<off_t>(offset));
    if (count < 0 && errno == EINTR) continue;
    if (count < 0) fail_system("read", path_);
    if (count == 0) fail("{} is truncated", path_.string());
    offset += count;
    into = into.subspan(count);
  }
}

std::string InputFile::read(std::uint64_t offset, std::uint64_t length) const {
  if (offset > size_ || length > size_ - offset) fail("{} is truncated", path_.string());
  std::string bytes(length, '\0');
  read(offset, bytes);
  return bytes;
}

OutputFile::OutputFile(fs::path path) : path_(std::move(path)) {
  std::random_device entropy;
  temporary_ = path_.parent_path() / fmt::format(".{:08x}{:08x}{}", entropy(), entropy(), kTemporarySuffix);
  std::error_code error;
  if (path_.has_parent_path()) fs::create_directories(path_.parent_path(), error);
  if (error) fail("cannot create {}: {}", path_.parent_path().string(), error.message());
  descriptor_ = ::open(temporary_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
  if (descriptor_ < 0) fail_system("write", path_);
}

OutputFile::~OutputFile() {
  ::close(descriptor_);
  if (!temporary_.empty()) ::unlink(temporary_.c_str());
}

void OutputFile::write(std::string_view bytes) { write_all(descriptor_, bytes, path_); }

void OutputFile::commit() {
  if (::fsync(descriptor_) != 0 || ::rename(temporary_.c_str(), path_.c_str()) != 0) fail_system("write", path_);
  temporary_.clear();
}

MemoryFile::MemoryFile(std::string_view bytes) : descriptor_(::memfd_create("lupi", MFD_CLOEXEC)) {
  write_all(descriptor_, bytes, "a file in memory");
}

MemoryFile::~MemoryFile() { ::close(descriptor_); }

fs::path MemoryFile::path() const { return fmt::format("/proc/self/fd/{}", descriptor_); }

std::string read_file(const fs::path& path) {
  const InputFile file(path);
  if (file.size() > kMaxWholeFile)
    fail("{} is larger than the limit of {} GB", path.string(), kMaxWholeFile >> 30U);
  return file.read(0, file.size());
}

std::string read_text(const fs::path& path) {
  namespace utf = boost::locale::utf;
  std::string text = read_file(path);
  for (auto at = text.begin(); at != text.end();) {
    const auto start = at;
    const utf::code_point point = utf::utf_traits<char>::decode(at, text.end());
    if (point == 0 || point == utf::illegal || point == utf::incomplete) {
      fail("{}, line {}: the encoding is not UTF-8; save the file as UTF-8 text", path.string(),
           1 + std::count(text.begin(), start, '\n'));
    }
  }
  if (text.starts_with("\xEF\xBB\xBF")) text.erase(0, 3);
  return text;
}

void write_file(const fs::path& path, std::string_view bytes) {
  OutputFile file(path);
  file.write(bytes);
  file.commit();
}

std::string extension_of(const fs::path& path) { return lower(path.extension().string()); }

std::string environment(const char* name) {
  const char* const value = std::getenv(name);
  return value != nullptr ? value : "";
}

fs::path user_cache_folder() {
  const std::string folder = environment("XDG_CACHE_HOME");
  return folder.empty() ? fs::path(environment("HOME")) / ".cache" : fs::path(folder);
}

}  // namespace lupi
