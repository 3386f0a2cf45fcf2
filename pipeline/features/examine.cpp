#include "pipeline/features/examine.h"

#include "core/parallel.h"
#include "pipeline/data/hashing.h"

namespace lupi {

void examine_inputs(const std::string& identity, const std::vector<const Input*>& inputs,
                    const std::function<std::string(const Input&)>& compute,
                    const std::function<void(std::size_t, std::string_view)>& found, Cache& cache,
                    Observer& observer) {
  std::vector<Digest> keys(inputs.size());
  std::ranges::transform(inputs, keys.begin(), &Input::content);
  Store& store = cache.store(identity);
  std::vector<bool> known(inputs.size());
  store.read(keys, [&](std::size_t i, std::string_view value) {
    known[i] = true;
    found(i, value);
  });

  const Indices missing = indices_where(std::ssize(inputs), [&](int i) { return !known[i]; });
  const auto progress = observer.begin(split(identity, ' ')[0], missing.size());
  in_turn(missing.size(), [&](std::size_t m) {
    const Input& input = *inputs[missing[m]];
    std::string value;
    const std::string problem = problem_of([&] { value = compute(input); });
    if (problem.empty() && !has_changed(input)) {
      found(missing[m], value);
      store.put(input.content, std::move(value));
    }
    progress->advance(1);
  });
}

}  // namespace lupi
