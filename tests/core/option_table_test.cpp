#include "core/option_table.h"

#include <catch2/catch_test_macros.hpp>

#include "core/error.h"

namespace lupi {
namespace {

struct BrushOptions {
  enum class Shape { round, square };

  int size = 4;
  std::optional<double> opacity;
  Shape shape = Shape::square;
  Strings colours;

  void declare(OptionTable& table) {
    table.integer(size, "size", {.least = 1, .most = 64}, "");
    table.number(opacity, "opacity", {.least = 0, .most = 1}, "");
    table.choice(shape, "shape", {"round", "square"}, "");
    table.list(colours, "colours", "");
  }
};

TEST_CASE("a member's initial value is its option's default, and an unset number is not 0") {
  const Options defaults(declared_options<BrushOptions>());
  CHECK(defaults.to_string() == "shape=square,size=4");
  CHECK_FALSE(parse_options<BrushOptions>(defaults).opacity);
}

TEST_CASE("options reach their members, and are spelled back") {
  const OptionList declared = declared_options<BrushOptions>();
  Options values(declared);
  values.set(declared[0], "1e1");
  values.set(declared[1], "0");
  values.set(declared[2], "Round");
  values.set(declared[3], "red, blue,,red");
  CHECK_THROWS_AS(values.set(declared[0], "65"), UsageError);

  const auto brush = parse_options<BrushOptions>(values);
  CHECK(brush.size == 10);
  CHECK(brush.opacity == 0.0);
  CHECK(brush.shape == BrushOptions::Shape::round);
  CHECK(brush.colours == Strings{"red", "blue"});
  CHECK(spell_options(brush).to_string(" ") == "colours=red,blue opacity=0 shape=round size=10");
}

}  // namespace
}  // namespace lupi
