#pragma once

#include "pipeline/data/catalog.h"

namespace lupi {

/// A row of the results: a method, one of its controls, or someone else's scores.
struct Variant {
  enum class Kind { real, placebo, main_only, without_source, teacher_alone, external };

  std::string name;
  Kind kind = Kind::real;
  const Method* method = nullptr;  ///< Null for someone else's scores.
  fs::path scores{};
  std::size_t source = 0;  ///< The privileged source that it does without, counted from 0.
};

using Variants = std::vector<Variant>;

/// The position of one variant of a method, if it is there.
std::optional<int> find_variant(const Variants& variants, const Method* method,
                                Variant::Kind kind = Variant::Kind::real);

/// The position of the baseline, or of the recommended method.
std::optional<int> find_variant(const Variants& variants, MethodRole role);

/// What is to be trained and compared.
struct Plan {
  ExperimentConfig config;
  Variants variants{};
  Strings notes{};
};

/// Chooses the methods from the catalog's sizes. What cannot work is refused here, before anything is extracted.
Plan make_plan(const Catalog& catalog, const ExperimentConfig& config);

/// Throws a UsageError, which names the methods that would work, unless the data meets this one's requirements.
void require_suitable(const Method& method, const AvailableData& available);

/// Throws if learning from this many samples would not fit in the machine's memory.
void check_memory(Index samples, Index width);

}  // namespace lupi
