#include "models/hub_repository.h"

#include <fmt/ranges.h>
#include <openssl/evp.h>
#include <openssl/sha.h>

#include "core/error.h"
#include "core/text.h"
#include "models/download.h"
#include "models/hub_cache.h"

namespace lupi {
namespace {

constexpr std::size_t kCommitDigits = 40;
constexpr std::size_t kSha256Digits = 64;

bool is_hexadecimal(std::string_view text, std::size_t digits) {
  return text.size() == digits && text.find_first_not_of("0123456789abcdef") == std::string_view::npos;
}

/// Whether it can stand in a URL, and name a file in the cache.
bool is_plain_name(const std::string& name) {
  const auto is_allowed = [](unsigned char c) { return std::isalnum(c) != 0 || c == '-' || c == '_' || c == '.'; };
  return !name.empty() && name.front() != '.' && std::ranges::all_of(name, is_allowed);
}

std::string sha256_of_file(const fs::path& path) {
  constexpr std::uint64_t kBufferBytes = 256U << 10U;
  const std::unique_ptr<EVP_MD_CTX, decltype(&EVP_MD_CTX_free)> state(EVP_MD_CTX_new(), EVP_MD_CTX_free);
  EVP_DigestInit(state.get(), EVP_sha256());

  const InputFile file(path);
  for (std::uint64_t offset = 0; offset < file.size(); offset += kBufferBytes) {
    const std::string bytes = file.read(offset, std::min(kBufferBytes, file.size() - offset));
    EVP_DigestUpdate(state.get(), bytes.data(), bytes.size());
  }

  std::array<unsigned char, SHA256_DIGEST_LENGTH> hash{};
  EVP_DigestFinal(state.get(), hash.data(), nullptr);
  return fmt::format("{:02x}", fmt::join(hash, ""));
}

/// The hub names a large file by its SHA-256. A small one is taken as it is: it is parsed, which exposes damage.
bool matches_blob_name(const fs::path& path, const std::string& blob) {
  return !is_hexadecimal(blob, kSha256Digits) || sha256_of_file(path) == blob;
}

void write_note(const fs::path& path, std::string_view text) {
  fs::create_directories(path.parent_path());
  write_file(path, text);
}

}  // namespace

HubRepository::HubRepository(std::string name, const std::string& revision, HubOptions options)
    : name_(std::move(name)), options_(std::move(options)) {
  const Strings parts = split(name_, '/');
  if (parts.size() != 2 || !std::ranges::all_of(parts, is_plain_name))
    fail<UsageError>("repo is '{}', but must be OWNER/NAME, as in hub:repo=facebook/dinov2-large", name_);
  if (revision.empty() || !std::ranges::all_of(split(revision, '/'), is_plain_name))
    fail<UsageError>("revision is '{}', but must be a commit, a branch or a tag", revision);

  commit_ = is_hexadecimal(revision, kCommitDigits) ? revision : resolve(revision);
}

std::string HubRepository::resolve(const std::string& revision) const {
  const fs::path note = repository_folder(name_, options_) / "refs" / revision;
  if (fs::is_regular_file(note)) {
    std::string noted(trim(read_file(note)));
    if (is_hexadecimal(noted, kCommitDigits)) return noted;
  }
  if (options_.offline) {
    fail("{} is not in {} and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set; unset it", name_,
         options_.cache.string());
  }

  const HubFile config{.repository = name_, .revision = revision, .name = "config.json", .blob = "", .digest = {}};
  const RemoteFile remote = ask_about_file(url_of(config, options_), options_);
  if (!remote.problem.empty())
    fail("cannot find config.json of {} at {} on {}: {}", name_, revision, options_.endpoint, remote.problem);
  if (!is_hexadecimal(remote.commit, kCommitDigits))
    fail("{} does not say which commit {} of {} is; give it with revision=", options_.endpoint, revision, name_);

  write_note(note, remote.commit);
  return remote.commit;
}

std::optional<fs::path> HubRepository::find(const std::string& file_name) const {
  HubFile file{.repository = name_, .revision = commit_, .name = file_name, .blob = "", .digest = {}};
  const fs::path snapshot = snapshot_path(file, options_);
  const fs::path note_of_absence = repository_folder(name_, options_) / ".no_exist" / commit_ / file_name;

  if (fs::exists(snapshot)) {
    file.blob = fs::canonical(snapshot).filename();
  } else if (options_.offline || fs::exists(note_of_absence)) {
    return std::nullopt;
  } else {
    const RemoteFile remote = ask_about_file(url_of(file, options_), options_);
    if (remote.is_absent) {
      write_note(note_of_absence, "");
      return std::nullopt;
    }
    if (!remote.problem.empty() || !is_plain_name(remote.blob)) {
      fail("cannot download {} of {} from {}: {}", file_name, name_, options_.endpoint,
           remote.problem.empty() ? "its answer has no ETag" : remote.problem);
    }
    file.blob = remote.blob;
  }
  return fetch_checked(file, options_, [&](const fs::path& path) { return matches_blob_name(path, file.blob); });
}

fs::path HubRepository::fetch(const std::string& file_name) const {
  if (const std::optional<fs::path> path = find(file_name)) return *path;
  if (options_.offline) {
    fail("{} of {} is not in {} and HF_HUB_OFFLINE or TRANSFORMERS_OFFLINE is set; unset it", file_name, name_,
         options_.cache.string());
  }
  fail("{} has no {} at the revision {}", name_, file_name, commit_);
}

}  // namespace lupi
