#include "models/download.h"

#include <curl/curl.h>

#include <array>
#include <cerrno>
#include <chrono>
#include <cmath>
#include <fstream>
#include <memory>
#include <thread>

#include "core/error.h"
#include "core/text.h"

namespace lupi {
namespace {

/// Of attempts in a row that bring nothing new.
constexpr int kAttempts = 5;

/// Twice the window over which the hub counts requests.
constexpr double kLongestWaitSeconds = 600;

constexpr long kConnectSeconds = 20;

/// A transfer that brings no byte for this long is broken. A mirror may first have to fetch the whole file itself.
constexpr long kStalledSeconds = 300;

namespace http {
constexpr long kUnauthorised = 401;
constexpr long kForbidden = 403;
constexpr long kNotFound = 404;
constexpr long kRequestTimeout = 408;
constexpr long kRangeNotSatisfiable = 416;
constexpr long kTooManyRequests = 429;
constexpr long kFirstServerError = 500;
}  // namespace http

/// The authorities that may vouch for a server.
struct Certificates {
  std::string pem;
  Strings folders;
};

/// All that the usual variables name. If they name no file, the system's and libcurl's own stand in.
Certificates trusted_certificates() {
  Certificates trusted;
  for (const char* const variable : {"REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE", "SSL_CERT_FILE"}) {
    const std::string path = environment(variable);
    if (path.empty()) continue;
    if (!fs::exists(path)) fail("{} names {}, which does not exist", variable, path);
    if (fs::is_directory(path)) {
      trusted.folders.push_back(path);
    } else {
      trusted.pem += read_file(path) + '\n';
    }
  }
  if (const std::string folders = environment("SSL_CERT_DIR"); !folders.empty()) trusted.folders.push_back(folders);
  if (!trusted.pem.empty()) return trusted;

  // A libcurl from conda knows only its own list, which lacks the authorities that an institution adds.
  const std::array bundles{"/etc/ssl/certs/ca-certificates.crt",  // Debian, Ubuntu, Arch and Alpine.
                           "/etc/pki/tls/certs/ca-bundle.crt",    // Red Hat and Fedora.
                           "/etc/ssl/ca-bundle.pem",              // SUSE.
                           curl_version_info(CURLVERSION_NOW)->cainfo};
  for (const char* const path : bundles) {
    if (path != nullptr && fs::exists(path)) trusted.pem += read_file(path) + '\n';
  }
  return trusted;
}

void trust(CURL* curl, Certificates certificates) {
  curl_blob blob{.data = certificates.pem.data(), .len = certificates.pem.size(), .flags = CURL_BLOB_COPY};
  if (!certificates.pem.empty()) curl_easy_setopt(curl, CURLOPT_CAINFO_BLOB, &blob);
  if (!certificates.folders.empty())
    curl_easy_setopt(curl, CURLOPT_CAPATH, join(certificates.folders, ":").c_str());
}

struct Transfer {
  std::ofstream out;
  std::uint64_t offset = 0;
  const HubOptions* options = nullptr;
  std::exception_ptr failure{};
};

std::size_t on_data(char* data, std::size_t /*one*/, std::size_t count, void* state) {
  std::ofstream& out = static_cast<Transfer*>(state)->out;
  out.write(data, static_cast<std::streamsize>(count));
  out.flush();
  return out ? count : 0;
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

/// The seconds until a limit that is used up starts afresh, from a header such as `"resolvers";r=0;t=55`, where r
/// is the number of requests that remain.
double rate_limit_wait(std::string_view header) {
  double wait = 0;
  for (const std::string& limit : split(header, ',')) {
    double remaining = 0;
    double seconds = 0;
    for (const std::string& parameter : split(limit, ';')) {
      const Strings sides = split(parameter, '=');
      if (sides.size() != 2) continue;
      const double value = to_number(trim(sides[1])).value_or(0);
      if (trim(sides[0]) == "r") remaining = value;
      if (trim(sides[0]) == "t") seconds = value + 1;  // The server rounds down.
    }
    if (remaining == 0) wait = std::max(wait, seconds);
  }
  return wait;
}

/// How long the server asked to be left alone.
double requested_wait(CURL* curl) {
  curl_off_t retry_after = 0;
  curl_easy_getinfo(curl, CURLINFO_RETRY_AFTER, &retry_after);
  auto wait = static_cast<double>(retry_after);

  curl_header* header = nullptr;
  for (std::size_t i = 0; curl_easy_header(curl, "RateLimit", i, CURLH_HEADER, -1, &header) == CURLHE_OK; ++i) {
    wait = std::max(wait, rate_limit_wait(header->value));
  }
  return wait;
}

struct Attempt {
  enum class Next { succeed, give_up, retry, start_over };

  Next next = Next::succeed;
  std::string problem{};
  double wait_seconds = 0;
};

/// What to make of a transfer that failed. `answered_before` tells an outage from a machine that has no network.
Attempt judge_failure(CURL* curl, CURLcode code, bool answered_before) {
  using enum Attempt::Next;
  long status = 0;
  long system_error = 0;
  curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
  curl_easy_getinfo(curl, CURLINFO_OS_ERRNO, &system_error);

  if (code == CURLE_RANGE_ERROR || status == http::kRangeNotSatisfiable)
    return {.next = start_over, .problem = "the server cannot resume"};
  if (code == CURLE_HTTP_RETURNED_ERROR) {
    const bool is_transient =
        status == http::kRequestTimeout || status == http::kTooManyRequests || status >= http::kFirstServerError;
    const bool denied = status == http::kUnauthorised || status == http::kForbidden;
    return {.next = is_transient ? retry : give_up,
            .problem = fmt::format("HTTP status {}{}", status, denied ? "; check HF_TOKEN or the token file" : ""),
            .wait_seconds = requested_wait(curl)};
  }
  if (code == CURLE_PEER_FAILED_VERIFICATION) {
    return {.next = give_up,
            .problem = "the server's certificate is not trusted; name its authority's file in REQUESTS_CA_BUNDLE"};
  }

  constexpr std::array kBrokenConnection{CURLE_OPERATION_TIMEDOUT, CURLE_GOT_NOTHING, CURLE_SEND_ERROR,
                                         CURLE_RECV_ERROR,         CURLE_HTTP2,       CURLE_HTTP2_STREAM,
                                         CURLE_SSL_CONNECT_ERROR};
  const bool is_transient =
      answered_before || status != 0 || system_error == ECONNRESET || contains(kBrokenConnection, code);
  return {.next = is_transient ? retry : give_up, .problem = curl_easy_strerror(code)};
}

using Request = std::unique_ptr<CURL, decltype(&curl_easy_cleanup)>;

Request make_request(const std::string& url, const HubOptions& options) {
  Request handle(curl_easy_init(), curl_easy_cleanup);
  CURL* const curl = handle.get();
  curl_easy_setopt(curl, CURLOPT_URL, url.c_str());
  curl_easy_setopt(curl, CURLOPT_PROTOCOLS_STR, "http,https");
  curl_easy_setopt(curl, CURLOPT_FOLLOWLOCATION, 1L);
  curl_easy_setopt(curl, CURLOPT_FAILONERROR, 1L);
  curl_easy_setopt(curl, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(curl, CURLOPT_CONNECTTIMEOUT, kConnectSeconds);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_LIMIT, 1L);
  curl_easy_setopt(curl, CURLOPT_LOW_SPEED_TIME, kStalledSeconds);
  curl_easy_setopt(curl, CURLOPT_USERAGENT, "lupi");

  trust(curl, trusted_certificates());
  if (!options.token.empty()) {  // libcurl sends credentials to the first host only.
    curl_easy_setopt(curl, CURLOPT_HTTPAUTH, CURLAUTH_BEARER);
    curl_easy_setopt(curl, CURLOPT_XOAUTH2_BEARER, options.token.c_str());
  }
  return handle;
}

/// Waits before another attempt.
void pause_after(const Attempt& attempt, int failures, const HubOptions& options) {
  const double pause = std::max(attempt.wait_seconds, options.first_retry_seconds * std::exp2(failures - 1));
  std::this_thread::sleep_for(std::chrono::duration<double>(std::min(pause, kLongestWaitSeconds)));
}

/// A header of one response in a chain of redirects, which count from 0. Empty if it has none.
std::string response_header(CURL* curl, const char* name, int response) {
  curl_header* header = nullptr;
  return curl_easy_header(curl, name, 0, CURLH_HEADER, response, &header) == CURLHE_OK ? header->value : "";
}

/// The hub describes a large file as it redirects to the server that stores it, whose own ETag is another.
RemoteFile described_file(CURL* curl) {
  long redirects = 0;
  curl_easy_getinfo(curl, CURLINFO_REDIRECT_COUNT, &redirects);

  RemoteFile file;
  for (int response = 0; response <= redirects; ++response) {
    if (file.commit.empty()) file.commit = response_header(curl, "X-Repo-Commit", response);
    if (file.blob.empty()) file.blob = response_header(curl, "X-Linked-ETag", response);
  }
  if (file.blob.empty()) file.blob = response_header(curl, "ETag", static_cast<int>(redirects));

  if (file.blob.starts_with("W/")) file.blob.erase(0, 2);  // The mark of a weak ETag.
  std::erase(file.blob, '"');
  return file;
}

/// Appends the rest of the file to `partial`.
Attempt download_once(const std::string& url, const fs::path& partial, const HubOptions& options, bool is_retry) {
  Transfer transfer{.out = std::ofstream(partial, std::ios::binary | std::ios::app), .options = &options};
  if (!transfer.out) fail("cannot write {}", partial.string());
  transfer.offset = fs::file_size(partial);

  const Request handle = make_request(url, options);
  CURL* const curl = handle.get();

  curl_easy_setopt(curl, CURLOPT_RESUME_FROM_LARGE, static_cast<curl_off_t>(transfer.offset));
  curl_easy_setopt(curl, CURLOPT_WRITEFUNCTION, on_data);
  curl_easy_setopt(curl, CURLOPT_WRITEDATA, &transfer);
  curl_easy_setopt(curl, CURLOPT_NOPROGRESS, 0L);
  curl_easy_setopt(curl, CURLOPT_XFERINFOFUNCTION, on_progress);
  curl_easy_setopt(curl, CURLOPT_XFERINFODATA, &transfer);

  const CURLcode code = curl_easy_perform(curl);
  transfer.out.close();
  if (transfer.failure) std::rethrow_exception(transfer.failure);
  if (!transfer.out) fail("cannot write {}; is the disk full?", partial.string());
  return code == CURLE_OK ? Attempt() : judge_failure(curl, code, is_retry);
}

}  // namespace

std::string resume_download(const std::string& url, const fs::path& partial, const HubOptions& options) {
  using enum Attempt::Next;
  std::uint64_t most_bytes = 0;
  int failures = 0;
  for (bool is_retry = false;; is_retry = true) {
    const Attempt attempt = download_once(url, partial, options, is_retry);
    if (attempt.next == succeed || attempt.next == give_up) return attempt.problem;

    const std::uint64_t bytes = fs::file_size(partial);
    failures = bytes > most_bytes ? 1 : failures + 1;
    most_bytes = std::max(most_bytes, bytes);
    if (attempt.next == start_over) fs::remove(partial);
    if (failures == kAttempts) return attempt.problem;
    pause_after(attempt, failures, options);
  }
}

RemoteFile ask_about_file(const std::string& url, const HubOptions& options) {
  for (int attempts = 1;; ++attempts) {
    const Request handle = make_request(url, options);
    CURL* const curl = handle.get();
    curl_easy_setopt(curl, CURLOPT_NOBODY, 1L);
    const CURLcode code = curl_easy_perform(curl);

    long status = 0;
    curl_easy_getinfo(curl, CURLINFO_RESPONSE_CODE, &status);
    RemoteFile file = described_file(curl);
    // The server that stores a large file may answer only requests for its content.
    const bool is_described = !response_header(curl, "X-Linked-ETag", 0).empty();
    if (code == CURLE_OK || is_described) return file;

    const Attempt attempt = judge_failure(curl, code, /*answered_before=*/attempts > 1);
    if (attempt.next != Attempt::Next::retry || attempts == kAttempts)
      return {.problem = attempt.problem, .is_absent = status == http::kNotFound};
    pause_after(attempt, attempts, options);
  }
}

}  // namespace lupi
