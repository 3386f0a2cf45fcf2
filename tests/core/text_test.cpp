#include "core/text.h"

#include "core/options.h"
#include "tests/support.h"

namespace lupi {

TEST_CASE("class names compare without case or word separators") {
  CHECK(name_key("Shoot Bow") == name_key("shoot_bow"));
  CHECK(name_key("shoot-bow") == name_key("ShootBow"));
  CHECK(name_key("+1") == name_key("1.0"));
  CHECK(name_key("-1") != name_key("1"));
  CHECK(name_key("1_12") != name_key("11_2"));
  CHECK(name_key("A-") != name_key("A"));
}

TEST_CASE("natural order goes by the value of numbers") {
  Strings names{"f10", "f2", "f02x", "e", "f1"};
  std::ranges::sort(names, natural_less);
  CHECK(names == Strings{"e", "f1", "f2", "f02x", "f10"});
}

TEST_CASE("an option's error names it, the value and the rule") {
  const Option words = Option::integer("words", "400", 2, 100, "");
  CHECK(words.canonical(" 5e1") == "50");
  CHECK_THROWS_WITH(words.canonical("2.5"), "words is '2.5', but must be a whole number from 2 to 100");
  CHECK_THROWS_AS(words.canonical("nan"), UsageError);
  CHECK_THROWS_WITH(Option::choice("kernel", {"linear", "rbf"}, "").canonical("lineer"),
                    ContainsSubstring("did you mean 'linear'"));
}

}  // namespace lupi
