#include "pipeline/features/copies/copies.h"

#include <cstring>
#include <set>

#include "pipeline/features/copies/copy_sets.h"
#include "pipeline/features/examine.h"

namespace lupi {
namespace {

/// Raise a version whenever what it names would come out differently. A change in decoding raises both.
constexpr const char* kFingerprintStore = "fingerprints v1";
constexpr const char* kCopySetStore = "copies v1";

/// Items that can be compared with each other, as lists of distinct samples.
template <class Sample>
struct CopyPool {
  std::vector<int*> copy_set_of;  ///< For each item, where its copy set is to be written.
  std::vector<Indices> samples_of;
  std::vector<Sample> samples;
  std::vector<Digest> contents;
  std::unordered_map<Digest, int> numbers;

  void add_item(int& copy_set) {
    copy_set_of.push_back(&copy_set);
    samples_of.emplace_back();
  }

  /// To the last item.
  void add_sample(const Sample& sample, const Digest& content) {
    const auto [entry, added] = numbers.try_emplace(content, static_cast<int>(samples.size()));
    samples_of.back().push_back(entry->second);
    if (!added) return;
    samples.push_back(sample);
    contents.push_back(content);
  }
};

/// Numbers the copy sets of one pool after another, and searches a pool only if the cache does not know it.
class CopyMarker {
 public:
  explicit CopyMarker(Cache& cache) : store_(cache.store(kCopySetStore)) {}

  /// `context` is whatever else the search depends on.
  template <class Sample>
  void mark(const CopyPool<Sample>& pool, Hasher context, const std::function<std::vector<Match>()>& search) {
    if (pool.copy_set_of.size() < 2) return;
    const Digest key = context.add(pool.contents).add(pool.samples_of).digest();
    Indices sets(pool.copy_set_of.size());
    if (const auto bytes = store_.get(key); bytes && bytes->size() == sets.size() * sizeof(int)) {
      std::memcpy(sets.data(), bytes->data(), bytes->size());
    } else {
      sets = copy_sets(pool.samples_of, static_cast<int>(pool.samples.size()), search());
      store_.put(key, std::string(bytes_of(sets.data(), sets.size())));
    }

    std::unordered_map<int, int> numbers;
    for (std::size_t i = 0; i < sets.size(); ++i) {
      if (sets[i] < 0) continue;
      const int next = marked_ + static_cast<int>(numbers.size());
      *pool.copy_set_of[i] = numbers.try_emplace(sets[i], next).first->second;
    }
    marked_ += static_cast<int>(numbers.size());
  }

 private:
  Store& store_;
  int marked_ = 0;
};

bool has_pixels(const Source& source) {
  return input_kind(source.media) == InputKind::image || input_kind(source.media) == InputKind::video;
}

CopyPool<const Input*> picture_pool(std::span<const Source> sources, const FeatureSet& features, CopySets& copies) {
  CopyPool<const Input*> pool;
  for (std::size_t s = 0; s < sources.size(); ++s) {
    if (!has_pixels(sources[s])) continue;
    std::set<std::string> skipped;
    for (const Skipped& file : features[s].skipped) skipped.insert(file.path);

    for (std::size_t i = 0; i < sources[s].items.size(); ++i) {
      const Item& item = sources[s].items[i];
      if (!item.wanted) continue;
      pool.add_item(copies[s][i]);
      for (const Input& input : item.inputs) {
        if (input.content != Digest() && !skipped.contains(input_name(input, item.id)))
          pool.add_sample(&input, input.content);
      }
    }
  }
  return pool;
}

void mark_copied_pictures(const CopyPool<const Input*>& pool, CopyMarker& marker, Cache& cache,
                          Observer& observer) {
  marker.mark(pool, Hasher().add(kFingerprintStore), [&] {
    std::vector<Fingerprint> prints(pool.samples.size());
    std::vector<std::uint8_t> read(prints.size());
    examine_inputs(
        kFingerprintStore, pool.samples, [](const Input& input) { return fingerprint_of(input).encode(); },
        [&](std::size_t i, std::string_view bytes) {
          prints[i] = Fingerprint::decode(bytes);
          read[i] = 1;
        },
        cache, observer);
    // It gave features, so it has changed since. Its copies would go unnoticed, and that result would be cached.
    if (const auto unread = std::ranges::find(read, 0); unread != read.end()) {
      fail("{} could not be read again, to look for its copies; if it was changed, run the command again",
           input_name(*pool.samples[unread - read.begin()], "a picture"));
    }
    return match_pictures(prints);
  });
}

struct SourceRow {
  int source = 0;
  int row = 0;
  std::string_view label;
};

/// For each row, how many its class has. A row without a label is taken to be of an average class.
Indices class_sizes_of(const std::vector<SourceRow>& rows) {
  std::unordered_map<std::string_view, int> counts;
  for (const SourceRow& row : rows) ++counts[row.label];
  counts.erase("");
  const auto average = static_cast<int>(rows.size() / std::max<std::size_t>(counts.size(), 1));
  Indices sizes;
  sizes.reserve(rows.size());
  for (const SourceRow& row : rows) sizes.push_back(row.label.empty() ? average : counts[row.label]);
  return sizes;
}

/// `space` lists sources that have the same features.
void mark_copied_rows(std::span<const Source> sources, const FeatureSet& features, const Indices& space,
                      CopyMarker& marker, CopySets& copies) {
  CopyPool<SourceRow> pool;
  for (const int s : space) {
    const auto& [x, layout] = features[s].items.view;
    for (std::size_t i = 0; i < sources[s].items.size(); ++i) {
      pool.add_item(copies[s][i]);
      for (const int row : features[s].items.rows_of[i])
        pool.add_sample({.source = s, .row = row, .label = sources[s].items[i].label},
                        digest_of(bytes_of(x.row(row).data(), x.cols())));
    }
  }

  const FeatureMatrix& reference = features[space[0]].items.view;
  const Indices class_sizes = class_sizes_of(pool.samples);
  Hasher context;
  context.add(class_sizes).add(bytes_of(reference.x.data(), reference.x.size()));
  for (const Block& block : reference.layout) context.add(block.kind).add(block.width);
  marker.mark(pool, context, [&] {
    std::map<int, Features> by_source;
    for (const int s : space) by_source[s] = sketch_rows(features[s].items.view.x, reference);
    Features sketches(pool.samples.size(), by_source[space[0]].cols());
    for (Index i = 0; i < sketches.rows(); ++i)
      sketches.row(i) = by_source[pool.samples[i].source].row(pool.samples[i].row);
    return match_rows(sketches, class_sizes);
  });
}

/// The sources that are compared by their features, in lists of those that have the same ones.
std::vector<Indices> feature_spaces(std::span<const Source> sources, const FeatureSet& features) {
  std::vector<Indices> spaces;
  for (int s = 0; s < std::ssize(sources); ++s) {
    const Source& source = sources[s];
    const Features& x = features[s].items.view.x;
    // The rows of a paired table may describe a class or a subject, and be alike for items that are not.
    const bool describes = source.table.by_class || (source.spec.role == SourceSpec::Role::paired &&
                                                     input_kind(source.media) == InputKind::table);
    if (source.media == Media::texts) continue;  // So may captions.
    if (has_pixels(source) || describes || x.rows() == 0 || x.cols() < kLeastColumnsForCopies) continue;

    const auto same = std::ranges::find_if(spaces, [&](const Indices& space) {
      return features[space[0]].items.view.x.cols() == x.cols() &&
             same_features(features[space[0]].space, features[s].space);
    });
    if (same == spaces.end()) {
      spaces.push_back({s});
    } else {
      same->push_back(s);
    }
  }
  return spaces;
}

}  // namespace

CopySets find_copies(const Catalog& catalog, const FeatureSet& features, Cache& cache, Observer& observer) {
  CopySets copies;
  for (const Source& source : catalog.sources) copies.emplace_back(source.items.size(), kNoCopies);

  CopyMarker marker(cache);
  mark_copied_pictures(picture_pool(catalog.sources, features, copies), marker, cache, observer);
  for (const Indices& space : feature_spaces(catalog.sources, features))
    mark_copied_rows(catalog.sources, features, space, marker, copies);
  return copies;
}

}  // namespace lupi
