#include "models/hub.h"

#include <curl/curl.h>

#include <array>
#include <chrono>
#include <fstream>
#include <memory>
#include <random>
#include <thread>

#include "core/error.h"
#include "core/text.h"

namespace lupi {
namespace {

constexpr int kAttempts = 5;

struct Transfer {
  std::ofstream out;
  std::uint64_t offset = 0;
  const HubOptions* options = nullptr;
  std::exception_ptr failure{};
};

std::size_t on_data(char* data, std::size_t /*one*/, std::size_t count, void* state) {
  return static_cast<Transfer*>(state)->out.write(data, static_cast<std::streamsize>(count)) ? count : 0;
}

int on_progress(void* state, curl_off_t total, curl_off_t done, curl_off_t /*to_send*/, curl_off_t /*sent*/) {
  Transfer& transfer = *static_cast<Transfer*>(state);
  try {
    if (total > 0 && transfer.options->on_progress) {
      transfer.options->on_progress(transfer.offset + done, transfer.offset + total);
    }
  } catch (...) {  // Must not unwind through libcurl.
    transfer.failure = std::current_exception();
  }
  return transfer.failure ? 1 : 0;
}

struct Attempt {
  std::string problem;  ///< Empty on success.
  bool may_pass = false;
  double wait_seconds = 0;
};

/// Appends the rest of the file to `partial`.
Attempt download_once(const std::string& url, const fs::path& partial, const HubOptions& options) {
  Transfer transfer{std::ofstream(partial, std::ios::binary | std::ios::app), 0, &options};
  if (!transfer.out) fail("cannot write {}", partial.string());
  transfer.offset = fs::file_size(partial);

  const std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle(curl_easy_init(), curl_easy_cleanup);
  CURL* const curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, 20L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, 300L);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "lupi");
  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(transfer.offset));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);
  for (const char* const name : {"SSL_CERT_FILE", "CURL_CA_BUNDLE"}) {
    if (const std::string bundle = environment(name); !bundle.empty()) {
      curl_easy_setopt(curl, CURLOPT_CAINFO, bundle.c_str());
    }
  }
  if (!options.token.empty()) {  // libcurl sends credentials to the first host only.
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, options.token.c_str());
  }

  const CURLcode code = curl_easy_perform(curl);
  transfer.out.close();
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (!transfer.out) fail("cannot write {}; is the disk full?", partial.string());
  if (code == CURLE_OK) return {};

  long status = 0;
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  if (code == CURLE_RANGE_ERROR || status == 416) {
    fs::remove(partial);
    return {"the server cannot resume", true};
  }
  if (code == CURLE_HTTP_RETURNED_ERROR) {
    return {fmt::format("HTTP status {}", status), status == 429 || status >= 500,
            static_cast<double>(retry_after)};
  }
  return {curl_easy_strerror(code), status != 0 || code == CURLE_OPERATION_TIMEDOUT || code == CURLE_GOT_NOTHING};
}

void download(const HubFile& file, const fs::path& blob, const HubOptions& options) {
  const std::string url =
      fmt::format("{}/{}/resolve/{}/model.safetensors", options.endpoint, file.repository, file.revision);
  // Renaming claims what an earlier process left, so that two processes never append to one file.
  const fs::path shared = blob.string() + ".lupi-incomplete";
  const fs::path partial = fmt::format("{}-{:08x}", shared.string(), std::random_device()());
  std::error_code absent;
  fs::rename(shared, partial, absent);
  try {
    double pause = options.first_retry_seconds;
    for (int attempt = 1;; ++attempt, pause *= 2) {
      const Attempt result = download_once(url, partial, options);
      if (result.problem.empty()) break;
      if (!result.may_pass || attempt == kAttempts) {
        fail("cannot download the weights {} from {}: {}; or give a local file with weights=FILE", file.repository,
             options.endpoint, result.problem);
      }
      std::this_thread::sleep_for(std::chrono::duration<double>(std::clamp(result.wait_seconds, pause, 300.0)));
    }
  } catch (...) {
    fs::rename(partial, shared, absent);
    throw;
  }
  if (digest_of_file(partial) != file.digest) {
    fs::remove(partial);
    fail("the download of the weights {} has the wrong digest, and was discarded", file.repository);
  }
  fs::rename(partial, blob);
}

bool is_intact(const fs::path& path, const HubFile& file) {
  return fs::is_regular_file(path) && digest_of_file(path) == file.digest;
}

}  // namespace

HubOptions HubOptions::from_environment() {
  HubOptions options;
  fs::path home = environment("HF_HOME");
  if (home.empty()) home = user_cache_folder() / "huggingface";
  options.cache = environment("HF_HUB_CACHE");
  if (options.cache.empty()) options.cache = home / "hub";
  if (const std::string endpoint = environment("HF_ENDPOINT"); !endpoint.empty()) options.endpoint = endpoint;
  while (options.endpoint.ends_with('/')) options.endpoint.pop_back();
  options.token = trim(environment("HF_TOKEN"));
  options.offline = contains(std::array{"1", "on", "yes", "true"}, lower(environment("HF_HUB_OFFLINE")));
  return options;
}

fs::path fetch(const HubFile& file, const HubOptions& options) {
  const fs::path folder = options.cache / ("models--" + join(split(file.repository, '/'), "--"));
  fs::path snapshot = folder / "snapshots" / file.revision / "model.safetensors";
  if (is_intact(snapshot, file)) return snapshot;

  const fs::path blob = folder / "blobs" / file.blob;
  if (!is_intact(blob, file)) {
    if (options.offline) {
      fail("the weights {} are {} {} and HF_HUB_OFFLINE is set; unset it, or give a local file with weights=FILE",
           file.repository, fs::exists(snapshot) ? "damaged in" : "not in", options.cache.string());
    }
    fs::create_directories(blob.parent_path());
    download(file, blob, options);
  }
  fs::create_directories(snapshot.parent_path());
  const fs::path link = fmt::format("{}.{:08x}", snapshot.string(), std::random_device()());
  std::error_code no_links;
  fs::create_symlink(fs::path("../../blobs") / file.blob, link, no_links);
  if (!no_links) fs::rename(link, snapshot);
  return no_links ? blob : snapshot;
}

}  // namespace lupi
