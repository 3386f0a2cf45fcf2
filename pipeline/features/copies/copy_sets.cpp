#include "pipeline/features/copies/copy_sets.h"

#include <boost/pending/disjoint_sets.hpp>
#include <map>

namespace lupi {
namespace {

/// More samples than this are not copies of one, but a crowd that looks alike, as a fixed camera's pictures do. The
/// limit is a share of all samples, between the two bounds.
constexpr int kCrowdShareDivisor = 5;
constexpr int kLeastCrowdLimit = 12;
constexpr int kMostCrowdLimit = 100;
/// In a crowd, a match counts only if it is this many times closer than the crowd's median match.
constexpr float kCloserThanCrowd = 3;

/// Each element's connected set, named by one of its members.
Indices connected_sets(int count, const std::vector<Match>& matches) {
  boost::disjoint_sets_with_storage<> sets(count);
  for (const Match& match : matches) sets.union_set(match.first, match.second);
  Indices names(count);
  for (int i = 0; i < count; ++i) names[i] = static_cast<int>(sets.find_set(i));
  return names;
}

Indices set_sizes(const Indices& sets) {
  Indices sizes(sets.size());
  for (const int set : sets) ++sizes[set];
  return sizes;
}

/// Drops the matches that hold crowds together, and returns whether there were any.
bool thin_crowds(std::vector<Match>& matches, const Indices& sets) {
  const int limit =
      std::clamp(static_cast<int>(sets.size()) / kCrowdShareDivisor, kLeastCrowdLimit, kMostCrowdLimit);
  const Indices sizes = set_sizes(sets);
  std::map<int, std::vector<float>> crowds;
  for (const Match& match : matches) {
    if (sizes[sets[match.first]] > limit) crowds[sets[match.first]].push_back(match.distance);
  }
  for (auto& [set, distances] : crowds) std::ranges::sort(distances);

  const auto is_loose = [&](const Match& match) {
    const auto crowd = crowds.find(sets[match.first]);
    return crowd != crowds.end() && kCloserThanCrowd * match.distance > crowd->second[crowd->second.size() / 2];
  };
  return std::erase_if(matches, is_loose) > 0;
}

/// Items are copies if half of the smaller one's samples have a copy in the other. One view is not enough, since
/// many objects look alike from above.
std::vector<Match> match_items(const std::vector<Indices>& items, const Indices& sample_sets) {
  std::vector<Indices> holders(sample_sets.size());
  Indices sizes(items.size());
  for (int item = 0; item < std::ssize(items); ++item) {
    for (const int sample : items[item]) {
      Indices& holding = holders[sample_sets[sample]];
      if (!holding.empty() && holding.back() == item) continue;
      holding.push_back(item);
      ++sizes[item];
    }
  }

  std::vector<Match> matches;
  std::map<std::pair<int, int>, int> shared;
  for (const Indices& holding : holders) {
    const auto single = std::ranges::find_if(holding, [&](int item) { return sizes[item] == 1; });
    if (single != holding.end()) {
      for (const int item : holding) matches.push_back({.first = *single, .second = item});
      continue;
    }
    if (holding.size() > kMostCrowdLimit) continue;
    for (std::size_t i = 0; i < holding.size(); ++i) {
      for (std::size_t j = 0; j < i; ++j) ++shared[{holding[j], holding[i]}];
    }
  }
  for (const auto& [pair, count] : shared) {
    if (2 * count >= std::min(sizes[pair.first], sizes[pair.second]))
      matches.push_back({.first = pair.first, .second = pair.second});
  }
  return matches;
}

}  // namespace

Indices copy_sets(const std::vector<Indices>& items, int samples, std::vector<Match> matches) {
  Indices sample_sets = connected_sets(samples, matches);
  while (thin_crowds(matches, sample_sets)) sample_sets = connected_sets(samples, matches);

  Indices sets = connected_sets(static_cast<int>(items.size()), match_items(items, sample_sets));
  const Indices sizes = set_sizes(sets);
  for (int& set : sets) set = sizes[set] > 1 ? set : -1;
  return sets;
}

}  // namespace lupi
