#include <future>

#include "core/parallel.h"
#include "pipeline/cache/cache.h"
#include "tests/support.h"

namespace lupi {

#ifdef LUPI_PLAIN_THREADS
// The thread sanitizer cannot see how TBB orders its work, so its build has plain threads instead.
int thread_budget() { return 4; }

void parallel_for(std::size_t count, const std::function<void(std::size_t)>& body) {
  std::vector<std::future<void>> tasks(count);
  for (std::size_t i = 0; i < count; ++i) tasks[i] = std::async(std::launch::async, body, i);
  for (auto& task : tasks) task.get();
}
#endif

TEST_CASE("workers take each item once, and the cache keeps all while it is flushed", "[cache]") {
  const ScratchFolder folder;
  std::vector<int> visits(2000);
  std::vector<Digest> keys(visits.size());
  {
    Cache cache(folder.path());
    in_turn(visits.size(), [&](std::size_t i) {
      ++visits[i];
      cache.store("queue").put(keys[i] = Hasher().add(i).digest(), "value");
      if (i % 100 == 0) cache.flush();
    });
  }
  Cache(folder.path()).store("queue").read(keys, [&](std::size_t i, std::string_view) { ++visits[i]; });
  CHECK(std::ranges::count(visits, 2) == std::ssize(visits));
}

TEST_CASE("a worker's failure stops the queue", "[cache]") {
  const auto work = [](std::size_t i) {
    if (i == 10) fail("the tenth");
  };
  CHECK_THROWS_WITH(in_turn(SIZE_MAX / 2, work), "the tenth");
}

}  // namespace lupi
