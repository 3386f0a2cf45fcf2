#include <atomic>

#include "pipeline/cache/cache.h"
#include "pipeline/cache/maintenance.h"
#include "tests/support.h"

namespace lupi {
namespace {

Digest key_of(int number) { return Hasher().add(number).digest(); }
std::string value_of(int number) { return fmt::format("{:>{}}", number % 26, 1 + number % 7); }

/// How many of the first keys are found; -1 if any has a wrong value.
int count_found(const fs::path& folder, int count) {
  std::vector<Digest> keys(count);
  for (int i = 0; i < count; ++i) keys[i] = key_of(i);
  int found = 0;
  bool right = true;
  Store(folder, "test").read(keys, [&](std::size_t i, std::string_view value) {
    right = right && value == value_of(static_cast<int>(i));
    ++found;
  });
  return right ? found : -1;
}

}  // namespace

TEST_CASE("many short jobs leave few shards, and every value", "[cache]") {
  const ScratchFolder folder;
  for (int job = 0; job < 60; ++job) {
    Store store(folder.path(), "test");
    for (int i = 0; i < 10; ++i) store.put(key_of(10 * job + i), value_of(10 * job + i));
    store.flush();
  }
  CHECK(shards_in(folder.path()).size() < 16);
  CHECK(count_found(folder.path(), 700) == 600);
}

TEST_CASE("a truncated shard or a flipped byte is a miss, never a wrong value", "[cache]") {
  const ScratchFolder folder;
  const fs::path store_folder = folder.path() / "test-0123456789abcdef";
  Store store(store_folder, "test");
  for (int i = 0; i < 4; ++i) store.put(key_of(i), value_of(i));
  store.flush();
  const fs::path shard = shards_in(store_folder).at(0);
  const std::string bytes = read_file(shard);
  for (std::size_t at = 0; at < bytes.size(); at += 3) {
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ 4);
    for (const std::string& damaged : {flipped, bytes.substr(0, at)}) {
      write_file(shard, damaged);
      const int found = count_found(store_folder, 4);
      std::size_t intact = 0;
      CAPTURE(at);
      CHECK((found == 0 || found == 3));
      CHECK(verify_cache(folder.path(), intact).size() == 1);
    }
  }
}

TEST_CASE("a reader misses nothing while writers add and merge shards", "[cache]") {
  const ScratchFolder folder;
  Store shared(folder.path(), "test");
  for (int i = 0; i < 20; ++i) shared.put(key_of(i), value_of(i));
  shared.flush();
  std::atomic<int> writing = 3;
  std::vector<std::jthread> writers;
  writers.reserve(3);
  for (int w = 0; w < 3; ++w) {
    writers.emplace_back([&, w] {
      Store own(folder.path(), "test");
      Store& store = w == 0 ? own : shared;
      for (int i = 20 + w; i < 200; i += 3) {
        store.put(key_of(i), value_of(i));
        store.flush();
      }
      --writing;
    });
  }
  while (writing > 0) CHECK(count_found(folder.path(), 20) == 20);
  CHECK(count_found(folder.path(), 200) == 200);
}

}  // namespace lupi
