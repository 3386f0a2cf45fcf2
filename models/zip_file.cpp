#include "models/zip_file.h"

#include <zip.h>

#include "core/error.h"

namespace lupi {

ZipFile::ZipFile(const fs::path& path, std::string_view kind)
    : archive_(zip_open(path.c_str(), ZIP_RDONLY, nullptr), zip_discard) {
  if (!archive_) fail("not {}, or truncated", kind);

  std::uint64_t total = 0;
  for (zip_int64_t i = 0; i < zip_get_num_entries(archive_.get(), 0); ++i) {
    zip_stat_t member{};
    if (zip_stat_index(archive_.get(), i, 0, &member) != 0) fail("the archive is damaged");
    total += std::min(member.size, kMaxWholeFile + 1);
    if (total > kMaxWholeFile) fail("unpacks to more than the limit of {} GB", kMaxWholeFile >> 30U);
    names_.emplace_back(member.name);
  }
}

std::string ZipFile::read(const std::string& name) const {
  zip_stat_t member{};
  if (zip_stat(archive_.get(), name.c_str(), 0, &member) != 0) fail("the archive lacks {}", name);
  const std::unique_ptr<zip_file_t, decltype(&zip_fclose)> file(zip_fopen(archive_.get(), name.c_str(), 0),
                                                                zip_fclose);

  // Memory follows what is there, and not the size that the archive claims. One byte more than that is asked for,
  // because libzip checks the CRC when it meets the end.
  constexpr std::size_t kFirstRead = 1U << 20U;
  constexpr std::size_t kGrowth = 8;
  std::string bytes;
  zip_int64_t count = file ? 1 : -1;
  while (count > 0 && bytes.size() <= member.size) {
    const std::size_t done = bytes.size();
    bytes.resize(std::min<std::size_t>(member.size + 1, kGrowth * done + kFirstRead));
    count = zip_fread(file.get(), &bytes[done], bytes.size() - done);
    bytes.resize(done + std::max<zip_int64_t>(count, 0));
  }

  if (count < 0 || bytes.size() != member.size) fail("{} is damaged", name);
  return bytes;
}

}  // namespace lupi
