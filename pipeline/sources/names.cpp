#include "pipeline/sources/names.h"

#include <boost/regex.hpp>
#include <set>
#include <unordered_map>

#include "pipeline/console.h"
#include "pipeline/sources/readers.h"

namespace lupi {
namespace {

/// A user's regex. Its first capture counts, or the whole match if it has none.
class Capture {
 public:
  Capture(const std::string& pattern, std::string_view option) {
    try {
      regex_.assign(pattern);
    } catch (const boost::regex_error& error) {
      fail<UsageError>("{} is '{}', which is not a valid regex: {}", option, pattern, split(error.what(), '.')[0]);
    }
  }

  /// Empty where it does not match.
  std::string operator()(std::string_view text) const {
    boost::match_results<std::string_view::const_iterator> match;
    return boost::regex_search(text.begin(), text.end(), match, regex_) ? match.str(match.size() > 1 ? 1 : 0) : "";
  }

 private:
  boost::regex regex_;
};

struct NamingScheme {
  std::string_view grouped_by;
  std::string_view hint;  ///< In every such name; it spares the regex on most others.
  const char* pattern;
};

constexpr std::array<NamingScheme, 4> kSchemes{{
    {"source video, as UCF names it", "_g", R"(^(.*_g\d+)_c\d+)"},
    {"source video, as HMDB51 names it", "_np", R"(^(.+)_[fhul]_[cn]m_np\d+_(?:fr|ba|le|ri)_(?:goo|med|bad)_\d+)"},
    {"performer, as NTU names them", "P", R"(S\d{3}C\d{3}(P\d{3})R\d{3}A\d{3})"},
    {"subject, as UTD and MSR name them", "_s", R"(_(s\d+)_)"},
}};

/// HMDB51 puts the class after the source video's name, and one video can serve several classes.
std::string without_class(const std::string& name, const std::set<std::string>& classes) {
  for (std::size_t at = name.find('_'); at != std::string::npos; at = name.find('_', at + 1)) {
    if (classes.contains(name_key(name.substr(at + 1)))) return name.substr(0, at);
  }
  return name;
}

bool group_by_scheme(Source& source, const NamingScheme& scheme) {
  const Capture capture(scheme.pattern, "");
  Strings groups(source.items.size());
  std::map<std::string, std::set<std::string>> classes_in;
  std::set<std::string> classes;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    const Item& item = source.items[i];
    if (stem_of(item.id).find(scheme.hint) != std::string_view::npos) groups[i] = capture(stem_of(item.id));
    if (groups[i].empty() || item.label.empty()) continue;
    classes_in[groups[i]].insert(item.label);
    classes.insert(name_key(item.label));
  }
  if (2 * std::ranges::count(groups, "") >= std::ssize(groups) || std::set(groups.begin(), groups.end()).size() < 2)
    return false;
  for (std::size_t i = 0; i < groups.size(); ++i) {
    Item& item = source.items[i];
    item.group = &scheme == &kSchemes[1] ? without_class(groups[i], classes) : groups[i];
    // UCF numbers its groups within each class.
    if (&scheme == kSchemes.data() && classes_in[groups[i]].size() > 1) item.group += "/" + item.label;
  }
  return true;
}

using Lookup = std::unordered_map<std::string, Indices>;

/// Ids compare with the class's spelling and the extension set aside, since tables often list file names.
std::string id_key(const std::string& id) {
  std::string path = id;
  std::ranges::replace(path, '\\', '/');
  if (file_type_by_name(path) != FileType::unknown && path.find('.') != std::string::npos) path = id_of(path);
  const std::size_t slash = path.rfind('/');
  return slash == std::string::npos ? path : name_key(path.substr(0, slash)) + path.substr(slash);
}

std::string stem_key(const std::string& id) { return std::string(stem_of(id_key(id))); }

template <class Key>
Lookup lookup_by(const Source& source, const Key& key) {
  Lookup lookup;
  for (int i = 0; i < std::ssize(source.items); ++i) lookup[key(source.items[i].id)].push_back(i);
  return lookup;
}

void attach_images(const Source& main, Source& boxes, const std::vector<Indices>& twins_of) {
  for (std::size_t i = 0; i < twins_of.size(); ++i) {
    const std::vector<Input>& inputs = main.items[i].inputs;
    for (const int twin : twins_of[i]) {
      Input& box = boxes.items[twin].inputs[0];
      if (inputs.size() == 1 && inputs[0].kind == InputKind::image) box.files = inputs[0].files;
      if (box.files.empty())
        fail("the boxes in {} need images: as the main source, or beside them", boxes.spec.path.string());
    }
  }
}

}  // namespace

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
    source.items[i].label = hidden ? "" : labels[i];
  }
  if (unmatched > 0)
    source.notes.push_back(fmt::format("--label does not match {}, left unlabelled", counted(unmatched, "name")));
}

void group_by_name(Source& source, const std::string& regex) {
  if (!regex.empty()) {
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
    if (matched < source.items.size())
      source.notes.push_back(
          fmt::format("--group does not match {}, left ungrouped", counted(source.items.size() - matched, "id")));
    return;
  }
  if (std::ranges::any_of(source.items, [](const Item& item) { return !item.group.empty(); })) return;
  for (const NamingScheme& scheme : kSchemes) {
    if (!group_by_scheme(source, scheme)) continue;
    if (source.spec.role != SourceSpec::Role::paired)
      source.notes.push_back(fmt::format("grouped by {}", scheme.grouped_by));
    return;
  }
}

std::vector<Indices> pair_items(const Source& main, Source& twins) {
  const auto numbered = [](const Source& source) {
    return source.table.features.size() > 0 && source.table.ids.empty();
  };
  const auto own_items = static_cast<std::size_t>(std::ranges::count(main.items, false, &Item::external));
  if ((numbered(main) || numbered(twins)) && own_items != twins.items.size()) {
    fail("{} and {} pair by row, having no ids, but hold {} and {} items; add an id column",
         main.spec.path.string(), twins.spec.path.string(), own_items, twins.items.size());
  }
  const Lookup by_id = lookup_by(main, id_key);
  const Lookup by_stem = lookup_by(main, stem_key);
  const Lookup twin_stems = lookup_by(twins, stem_key);
  // Where names repeat from class to class, one that happens to be unique proves nothing across two classes.
  const bool names_repeat = by_stem.size() < main.items.size() || twin_stems.size() < twins.items.size();
  const Capture capture(twins.spec.pair_by.empty() ? "$^" : twins.spec.pair_by, "--pair-by");
  const Lookup by_capture = twins.spec.pair_by.empty() ? Lookup() : lookup_by(main, capture);

  const auto owners_of = [&](const Item& twin) -> Indices {
    if (const auto same = by_id.find(id_key(twin.id)); same != by_id.end()) return same->second;
    const std::string stem = stem_key(twin.id);
    if (const auto same = by_stem.find(stem);
        same != by_stem.end() && same->second.size() == 1 && twin_stems.at(stem).size() == 1) {
      const std::string& label = main.items[same->second[0]].label;
      if (!names_repeat || label.empty() || twin.label.empty() || name_key(label) == name_key(twin.label))
        return same->second;
    }
    const auto same = by_capture.find(capture(twin.id));
    return same != by_capture.end() && !same->first.empty() ? same->second : Indices();
  };
  std::vector<Indices> twins_of(main.items.size());
  for (int t = 0; t < std::ssize(twins.items); ++t) {
    for (const int owner : owners_of(twins.items[t])) twins_of[owner].push_back(t);
  }
  if (std::ranges::all_of(twins_of, &Indices::empty)) {
    fail(
        "no item of {} pairs with a main item: ids are like '{}' there and '{}' here; give --pair-by REGEX, or use "
        "--unpaired",
        twins.spec.path.string(), twins.items[0].id, main.items[0].id);
  }
  if (twins.media == Media::boxes) attach_images(main, twins, twins_of);
  return twins_of;
}

}  // namespace lupi
