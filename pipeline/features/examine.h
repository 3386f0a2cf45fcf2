#pragma once

#include "extract/input.h"
#include "pipeline/cache/cache.h"

namespace lupi {

/// Calls `found(i, value)`, from any thread, with what `compute` makes of inputs[i], unless that cannot be read.
/// The values are cached by content, in the store of this identity.
void examine_inputs(const std::string& identity, const std::vector<const Input*>& inputs,
                    const std::function<std::string(const Input&)>& compute,
                    const std::function<void(std::size_t, std::string_view)>& found, Cache& cache,
                    Observer& observer);

}  // namespace lupi
