#include "pipeline/data/classes.h"

#include <boost/regex.hpp>
#include <cmath>
#include <set>
#include <unordered_map>

#include "core/labels.h"
#include "extract/unicode.h"

namespace lupi {
namespace {

using Spellings = std::set<std::string>;
using Respelling = std::map<std::string, std::string>;

/// Equal for the ways to type one word, and for 1, +1 and 1.0.
std::string typed_key(std::string_view label) {
  static const boost::regex whole_number(R"(\+?(-?\d+)(\.0+)?)");
  std::string key = case_folded(trim(label));
  boost::smatch match;
  return boost::regex_match(key, match, whole_number) ? match.str(1) : key;
}

/// Also equal without spaces, hyphens, underscores and a full stop at the end; and for numbers of one value.
std::string loose_key(std::string_view label) {
  std::string key = typed_key(label);
  if (key.size() > 1 && key.ends_with('.')) key.pop_back();
  return name_key(key);
}

/// Finds the classes that a label could name, by the strictest comparison that finds any.
class ClassFinder {
 public:
  explicit ClassFinder(const Strings& classes) {
    for (const std::string& name : classes) {
      for (std::size_t k = 0; k < kKeys.size(); ++k) by_key_[k][kKeys[k](name)].push_back(name);
    }
  }

  std::optional<std::string> find(const std::string& label) const {
    for (std::size_t k = 0; k < kKeys.size(); ++k) {
      const auto found = by_key_[k].find(kKeys[k](label));
      if (found == by_key_[k].end()) continue;
      const Strings& names = found->second;
      if (names.size() > 1)
        fail("'{}' could be the class '{}' or '{}'; spell it as one of them", label, names[0], names[1]);
      return names[0];
    }
    return std::nullopt;
  }

 private:
  static constexpr std::array kKeys{composed, typed_key, loose_key};
  std::array<std::unordered_map<std::string, Strings>, kKeys.size()> by_key_;
};

template <class Test>
Spellings spellings_where(const Source& source, const Test& test) {
  Spellings spellings;
  for (const Item& item : source.items) {
    if (!item.label.empty() && test(item)) spellings.insert(item.label);
  }
  return spellings;
}

template <class Test>
void respell_where(Source& source, const Respelling& respelling, const Test& test) {
  for (Item& item : source.items) {
    const auto found = respelling.find(item.label);
    if (found != respelling.end() && test(item)) item.label = found->second;
  }
}

/// Each spelling of the training side, with the first of those that are the same class.
Respelling merge_spellings(const Source& source, const Spellings& spellings, const Strings& named) {
  Respelling respelling;
  std::map<std::string, std::string> class_by_key;
  std::map<std::string, std::string> class_by_loose_key;
  for (const std::string& spelling : spellings) {
    const bool stands_alone = source.exact_labels || to_number(spelling);
    const std::string key = source.exact_labels ? composed(spelling) : typed_key(spelling);
    const std::string& name = class_by_key.try_emplace(key, composed(spelling)).first->second;
    respelling[spelling] = name;

    const std::string& similar = class_by_loose_key.try_emplace(loose_key(spelling), name).first->second;
    if (similar == name || stands_alone || (contains(named, name) && contains(named, similar))) continue;
    fail("{} has the labels '{}' and '{}'; spell them alike if they are one class, or list both in --classes",
         source.spec.path.string(), similar, name);
  }
  return respelling;
}

/// Spellings that stand side by side as folders or numbers are different classes, so only the exact one matches.
Respelling match_spellings(const Source& source, const Spellings& spellings, const Strings& classes) {
  Spellings exact;
  for (const std::string& spelling : spellings) exact.insert(composed(spelling));

  const ClassFinder finder(classes);
  Respelling respelling;
  for (const std::string& spelling : spellings) {
    const std::string own = composed(spelling);
    const std::string name = finder.find(spelling).value_or(own);
    const bool distinct = source.exact_labels || (to_number(own) && typed_key(own) != typed_key(name));
    respelling[spelling] = distinct && exact.contains(name) ? own : name;
  }
  return respelling;
}

std::map<std::string, std::size_t> label_counts(const Source& source) {
  std::map<std::string, std::size_t> counts;
  for (const Item& item : source.items) ++counts[item.label];
  counts.erase("");
  return counts;
}

/// Class codes count up, or each is used several times. Measurements are scattered, and many occur once.
bool is_continuous(const std::map<std::string, std::size_t>& counts) {
  constexpr std::size_t kMostFractionalCodes = 50;
  constexpr std::size_t kFewestValues = 12;
  constexpr std::size_t kManyIsOneValueIn = 4;
  constexpr double kSparseRange = 1.25;  // Of the values' range to their number.

  std::vector<double> values;
  std::size_t singletons = 0;
  for (const auto& [label, count] : counts) {
    std::string spelled = label;
    std::ranges::replace(spelled, ',', '.');
    const std::optional<double> value = to_number(spelled);
    if (!value) return false;
    values.push_back(*value);
    if (count == 1) ++singletons;
  }
  if (values.size() < kFewestValues) return false;

  const bool many_once = kManyIsOneValueIn * singletons >= values.size();
  const bool fractional = std::ranges::any_of(values, [](double value) { return value != std::floor(value); });
  if (fractional) return many_once || values.size() > kMostFractionalCodes;
  const auto [least, most] = std::ranges::minmax(values);
  return many_once && most - least > kSparseRange * static_cast<double>(values.size());
}

bool has_list_marks(const std::string& label) { return label.find_first_of(";|[") != std::string::npos; }

/// A label that lists others; none if there is none. Names such as "tench, Tinca tinca" list no other label.
std::optional<std::string> label_that_lists(const std::map<std::string, std::size_t>& counts) {
  static const boost::regex piece(R"([^;|,\[\]'" ]([^;|,\[\]'"]*[^;|,\[\]'" ])?)");
  std::map<std::string, Strings> pieces_of;
  std::map<std::string, int> uses;
  std::set<std::string> alone;
  for (const auto& [label, count] : counts) {
    const Strings pieces(boost::sregex_token_iterator(label.begin(), label.end(), piece), {});
    for (const std::string& one : pieces) ++uses[one];
    if (pieces.size() == 1) alone.insert(pieces[0]);
    if (pieces.size() < 2) continue;
    const bool may_be_decimal = to_number(pieces[0] + "." + pieces[1]).has_value();  // Such as 1,5.
    if (!may_be_decimal || has_list_marks(label)) pieces_of[label] = pieces;
  }

  for (const auto& [label, pieces] : pieces_of) {
    const bool recurs = std::ranges::any_of(pieces, [&](const std::string& one) { return uses[one] > 1; });
    const bool all_labels =
        std::ranges::all_of(pieces, [&](const std::string& one) { return alone.contains(one); });
    if ((has_list_marks(label) && recurs) || all_labels) return label;
  }
  return std::nullopt;
}

}  // namespace

Strings settle_classes(Source& main, const Strings& named) {
  // The training items define the classes; the validation and test items are then matched to those. The folders of
  // each part are a list of their own, so train/Cat and val/cat are one class.
  const auto defines = [&](const Item& item) {
    return !item.test && (!main.exact_labels || item.part != Part::validation);
  };
  respell_where(main, merge_spellings(main, spellings_where(main, defines), named), defines);

  const Spellings defined = spellings_where(main, defines);
  const auto validates = [&](const Item& item) { return !item.test && !defines(item); };
  respell_where(main, match_spellings(main, spellings_where(main, validates), {defined.begin(), defined.end()}),
                validates);

  const Spellings trained = spellings_where(main, [](const Item& item) { return !item.test; });
  Strings classes(trained.begin(), trained.end());
  const auto tests = [](const Item& item) { return item.test; };
  respell_where(main, match_spellings(main, spellings_where(main, tests), classes), tests);
  std::ranges::sort(classes, natural_less);
  return classes;
}

void match_classes(Source& source, const Strings& classes) {
  for (const Part part : {Part::none, Part::train, Part::validation, Part::test}) {
    const auto in_part = [&](const Item& item) { return item.part == part; };
    respell_where(source, match_spellings(source, spellings_where(source, in_part), classes), in_part);
  }
}

void merge_typed_groups(Source& source) {
  std::unordered_map<std::string, std::string> first_spelling;
  std::unordered_map<std::string, std::string> respelling;
  for (Item& item : source.items) {
    if (item.group.empty()) continue;
    const auto [known, added] = respelling.try_emplace(item.group);
    if (added) known->second = first_spelling.try_emplace(typed_key(item.group), item.group).first->second;
    item.group = known->second;
  }
}

std::optional<std::string> find_class(const std::string& name, const Strings& classes) {
  return ClassFinder(classes).find(name);
}

std::string class_named(const std::string& name, const Strings& classes) {
  const std::optional<std::string> found = ClassFinder(classes).find(name);
  if (!found && without_missing_marks({name})[0].empty())
    fail<UsageError>("'{}' means that an item has no label; rename it in the source if it is a class", name);
  if (!found) fail_unknown("class", name, classes);
  return *found;
}

std::string obstacle_in_labels(const Source& source) {
  if (source.exact_labels) return "";
  const auto counts = label_counts(source);
  if (is_continuous(counts)) {
    return fmt::format(
        "its labels are {} different numbers, such as {}, which look like a continuous target, and lupi does no "
        "regression; group them into classes, or if they are class codes, list them in --classes",
        counts.size(), counts.begin()->first);
  }
  if (const auto label = label_that_lists(counts)) {
    return fmt::format(
        "'{}' looks like several labels, and lupi learns one class for each item; give each item one, or list the "
        "classes in --classes",
        *label);
  }
  return "";
}

}  // namespace lupi
