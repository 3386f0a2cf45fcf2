#include "pipeline/data/names.h"

#include <set>

#include "pipeline/data/paths.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

struct NamingScheme {
  std::string_view grouped_by;
  std::string_view hint;  ///< In every such name; it spares the regex on most others.
  const char* pattern;
  bool within_class = false;  ///< Each class numbers its own groups.
  bool ends_with_class = false;
};

constexpr std::array<NamingScheme, 4> kSchemes{{
    {.grouped_by = "source video, as UCF names it",
     .hint = "_g",
     .pattern = R"(^(.*_g\d+)_c\d+)",
     .within_class = true},
    {.grouped_by = "source video, as HMDB51 names it",
     .hint = "_np",
     .pattern = R"(^(.+)_[fhul]_[cn]m_np\d+_(?:fr|ba|le|ri)_(?:goo|med|bad)_\d+)",
     .ends_with_class = true},
    {.grouped_by = "performer, as NTU names them", .hint = "P", .pattern = R"(S\d{3}C\d{3}(P\d{3})R\d{3}A\d{3})"},
    {.grouped_by = "subject, as UTD and MSR name them", .hint = "_s", .pattern = R"(_(s\d+)_)"},
}};

/// No other name looks like NAME_jpg.rf.HASH, so this applies however few have it.
constexpr NamingScheme kAugmentedCopies{.grouped_by = "source picture, as Roboflow names its copies",
                                        .hint = ".rf.",
                                        .pattern = R"(^(.+?)\.rf\.[0-9A-Za-z]{20,})",
                                        .within_class = true};

/// HMDB51 puts the class after the source video's name, and one video can serve several classes.
std::string without_class(const std::string& name, const std::set<std::string>& classes) {
  for (std::size_t at = name.find('_'); at != std::string::npos; at = name.find('_', at + 1)) {
    if (classes.contains(name_key(name.substr(at + 1)))) return name.substr(0, at);
  }
  return name;
}

/// Gives the items these groups. With `within_class`, a name that several classes use is a group in each.
void assign_groups(Source& source, const Strings& groups, bool within_class) {
  std::map<std::string_view, std::set<std::string_view>> classes_in;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    if (!source.items[i].label.empty()) classes_in[groups[i]].insert(source.items[i].label);
  }
  for (std::size_t i = 0; i < groups.size(); ++i) {
    Item& item = source.items[i];
    if (groups[i].empty() || !item.group.empty()) continue;
    const bool shared = within_class && classes_in[groups[i]].size() > 1;
    item.group = shared ? groups[i] + "/" + item.label : groups[i];
  }
}

Strings captured_groups(const Source& source, const NamingScheme& scheme) {
  const Capture capture(scheme.pattern, "");
  Strings groups;
  for (const Item& item : source.items) {
    const std::string_view name = stem_of(item.id);
    groups.push_back(name.find(scheme.hint) != std::string_view::npos ? capture(name) : "");
  }
  return groups;
}

/// Groups the items if most of their names follow the scheme, and returns whether they do.
bool group_by_scheme(Source& source, const NamingScheme& scheme) {
  Strings groups = captured_groups(source, scheme);
  const bool most_match = 2 * std::ranges::count(groups, "") < std::ssize(groups);
  if (!most_match || std::set(groups.begin(), groups.end()).size() < 2) return false;

  if (scheme.ends_with_class) {
    std::set<std::string> classes;
    for (const Item& item : source.items) classes.insert(name_key(item.label));
    classes.erase("");
    for (std::string& group : groups) group = without_class(group, classes);
  }
  assign_groups(source, groups, scheme.within_class);
  return true;
}

void group_by_regex(Source& source, const std::string& regex) {
  const Capture capture(regex, "--group");
  std::size_t matched = 0;
  for (Item& item : source.items) {
    std::string group = capture(item.id);
    if (group.empty()) continue;
    ++matched;
    item.group = std::move(group);
  }

  if (source.spec.role != SourceSpec::Role::main) return;
  if (matched == 0) fail("--group '{}' matches no id, such as '{}'", regex, source.items[0].id);
  const std::size_t unmatched = source.items.size() - matched;
  if (unmatched > 0)
    source.notes.push_back(fmt::format("--group does not match {}, left ungrouped", counted(unmatched, "id")));
}

}  // namespace

Capture::Capture(const std::string& pattern, std::string_view option) {
  try {
    regex_.assign(pattern);
  } catch (const boost::regex_error& error) {
    fail<UsageError>("{} is '{}', which is not a valid regex: {}", option, pattern, split(error.what(), '.')[0]);
  }
}

std::string Capture::operator()(std::string_view text) const {
  boost::match_results<std::string_view::const_iterator> match;
  if (!boost::regex_search(text.begin(), text.end(), match, regex_)) return "";
  const bool has_capture = match.size() > 1;
  return match.str(has_capture ? 1 : 0);
}

void label_by_name(Source& source, const std::string& regex) {
  const Capture capture(regex, "--label");
  Strings labels;
  for (const Item& item : source.items) {
    labels.push_back(capture(stem_of(item.id)));
    if (labels.back().empty()) labels.back() = capture(item.id);
  }

  const auto unmatched = static_cast<std::size_t>(std::ranges::count(labels, ""));
  if (unmatched == labels.size()) {
    if (source.spec.role != SourceSpec::Role::main) return;
    fail("--label '{}' matches no name, such as '{}'", regex, source.items[0].id);
  }

  for (std::size_t i = 0; i < labels.size(); ++i) {
    const bool hidden = std::ranges::any_of(split(source.items[i].id, '/'), is_unlabelled_name);
    Item& item = source.items[i];
    item.label = hidden ? "" : labels[i];
    // The user has said that a folder named like a part is a class.
    if (item.id.starts_with(item.label + '/')) item.part = Part::none;
  }

  source.exact_labels = std::ranges::all_of(source.items, [](const Item& item) {
    return item.label.empty() || contains(split(parent_of(item.id), '/'), item.label);
  });
  source.obstacle.clear();
  if (unmatched > 0)
    source.notes.push_back(fmt::format("--label does not match {}, left unlabelled", counted(unmatched, "name")));
}

void group_by_name(Source& source, const std::string& regex) {
  if (!regex.empty()) {
    group_by_regex(source, regex);
    return;
  }
  if (std::ranges::any_of(source.items, [](const Item& item) { return !item.group.empty(); })) return;

  Strings grouped_by;
  for (const NamingScheme& scheme : kSchemes) {
    const bool applied = group_by_scheme(source, scheme);
    if (!applied) continue;
    grouped_by.emplace_back(scheme.grouped_by);
    break;
  }

  if (const Strings originals = captured_groups(source, kAugmentedCopies);
      !std::ranges::all_of(originals, &std::string::empty)) {
    assign_groups(source, originals, kAugmentedCopies.within_class);
    grouped_by.emplace_back(kAugmentedCopies.grouped_by);
  }

  if (!grouped_by.empty() && source.spec.role != SourceSpec::Role::paired)
    source.notes.push_back("grouped by " + join(grouped_by, ", and by "));
}

}  // namespace lupi
