#include "learn/requirements.h"

#include "tests/learn/blobs.h"

namespace lupi {
namespace {

/// The methods that some data does not suit. An experiment and its training sets must give one answer.
Strings refused_methods(const Dataset& data) {
  const TrainingSet set = training_set(data, first_split(data, 20), {}, {});
  Strings refused;
  for (const Method& method : methods()) {
    CAPTURE(method.name);
    const auto unmet = unmet_requirement(method.needs, available_in(data));
    CHECK(unmet.has_value() == unmet_requirement(method.needs, available_in(set)).has_value());
    if (!unmet) continue;

    refused.push_back(method.name);
    CHECK_THROWS_WITH(train(method.name, set), ContainsSubstring(method.name + " needs " + unmet->what));
  }
  std::ranges::sort(refused);
  return refused;
}

}  // namespace

TEST_CASE("each requirement names what the data lacks, and what would supply it") {
  using Supply = UnmetRequirement::Supply;
  const auto check_unmet = [](const Requirements& needs, const AvailableData& data, const std::string& what,
                              Supply supply) {
    const UnmetRequirement unmet = unmet_requirement(needs, data).value();
    CHECK_THAT(unmet.what, ContainsSubstring(what));
    CHECK(unmet.supplied_by == supply);
  };
  check_unmet({.privileged = PrivilegedUse::required}, {}, "a privileged source", Supply::any_source);
  check_unmet(kNeedsPairs, {.unpaired = true}, "paired twins", Supply::paired_source);
  check_unmet({.pairs = true, .uses_unlabelled = true}, {.twins_by_class = true}, "unlabelled items",
              Supply::paired_source);
  check_unmet({.unpaired_in_same_space = true}, {.unpaired = true}, "main source's recipe", Supply::other);
  check_unmet(kNeedsPairsAtTest, {.real_twins = true}, "a twin for every labelled item", Supply::other);
  check_unmet({.equal_width = true}, {.main_width = 12, .equal_widths = false}, "main ones, 12", Supply::other);

  CHECK_FALSE(unmet_requirement({.privileged = PrivilegedUse::optional}, {}).has_value());
  CHECK_FALSE(unmet_requirement(kNeedsPairs, {.twins_by_class = true}).has_value());
}

TEST_CASE("training refuses exactly the methods that the data does not suit") {
  Dataset data = Blobs().draw();
  SECTION("with every view") { CHECK(refused_methods(data).empty()); }
  SECTION("with twins missing") {
    for (int item = 0; item < std::ssize(data.item_labels.labels); item += 2)
      data.paired.value().rows_of[item].clear();
    CHECK(refused_methods(data) == Strings{"kcca", "lmibpi-ub", "svm-2k"});
  }
  SECTION("with a source of another width") {
    data.unpaired = Blobs{.width = 9}.draw().unpaired;
    data.unpaired[0].items.same_space = false;
    CHECK(refused_methods(data) == Strings{"domain-transfer", "svm-adaptive", "svm-combined"});
  }
  SECTION("with twins dealt out by class") {
    data.paired.reset();
    data.pair_within_class = true;
    CHECK(refused_methods(data) == Strings{"distill", "kcca", "lmibpi-ub", "svm-2k"});
  }
  SECTION("with the main view alone") {
    data.paired.reset();
    data.unpaired.clear();
    const Strings refused = refused_methods(data);
    for (const Method& method : methods())
      CHECK(contains(refused, method.name) == (method.needs.privileged == PrivilegedUse::required));
  }
}

}  // namespace lupi
