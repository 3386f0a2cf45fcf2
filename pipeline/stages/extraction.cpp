#include "pipeline/stages/extraction.h"

#include <atomic>
#include <cstring>

#include "core/parallel.h"
#include "extract/descriptors/bag_of_words.h"
#include "models/network.h"
#include "pipeline/console.h"
#include "pipeline/stages/last_guard.h"
#include "pipeline/stages/vocabularies.h"
#include "pipeline/tables/table_source.h"

namespace lupi {

/// One extractor, and the distinct inputs that any source wants from it.
struct Extraction::Channel {
  enum class State : std::uint8_t { missing, cached, extracted, failed };

  std::unique_ptr<Extractor> extractor;
  Store* store = nullptr;
  std::vector<const Input*> inputs{};  ///< In the order of their contents.
  std::vector<Digest> keys{};
  std::vector<State> states{};
  std::vector<Features> rows{};
  std::vector<Digest> row_digests{};  ///< Known even where the rows are not kept.
  Strings problems{};

  std::size_t position(const Input& input) const {
    return std::ranges::lower_bound(keys, input.content) - keys.begin();
  }

  /// Of an input's features in all these channels; none if it lacks some.
  static std::optional<Digest> features_digest(const std::vector<Channel*>& channels, const Input& input) {
    Hasher hasher;
    for (const Channel* const channel : channels) {
      const Digest& digest = channel->row_digests[channel->position(input)];
      if (digest == Digest()) return std::nullopt;
      hasher.add(digest);
    }
    return hasher.digest();
  }

  void look_up(bool keep) {
    std::vector<std::pair<Digest, const Input*>> sorted(inputs.size());
    std::ranges::transform(inputs, sorted.begin(),
                           [](const Input* input) { return std::pair(input->content, input); });
    std::ranges::sort(sorted);
    inputs.clear();
    for (const auto& [key, input] : sorted) {
      if (!keys.empty() && keys.back() == key) continue;
      keys.push_back(key);
      inputs.push_back(input);
    }
    states.resize(keys.size());
    row_digests.resize(keys.size());
    problems.resize(keys.size());
    rows.resize(keep ? keys.size() : 0);
    read(State::cached);
  }

  /// Takes what is missing from the store, and gives it this state.
  void read(State found) {
    const Index width = extractor->block().width;
    store->read(keys, [&](std::size_t i, std::string_view value) {
      if (states[i] != State::missing || value.empty() || value.size() % (width * sizeof(float)) != 0) return;
      states[i] = found;
      row_digests[i] = digest_of(value);
      if (rows.empty()) return;
      rows[i].resize(static_cast<Index>(value.size() / sizeof(float)) / width, width);
      std::memcpy(rows[i].data(), value.data(), value.size());
    });
  }
};

namespace {

bool needs_vocabulary(const Source& source) {
  return std::ranges::any_of(source.recipe, &RecipePart::needs_vocabulary);
}

Digest content_of(const Input& input, std::span<const FileDigest> files) {
  Hasher hasher;
  hasher.add(input.kind).add(input.frame_files).add(input.poses);
  for (std::size_t i = 0; i < files.size(); ++i) {
    hasher.add(files[i].content);
    // A mesh finds its companions by name, and some readers go by the extension.
    if (input.kind == InputKind::mesh && i > 0) hasher.add(input.files[i].filename().native());
  }
  if (!files.empty() && (input.kind == InputKind::mesh || input.kind == InputKind::skeleton))
    hasher.add(extension_of(input.files[0]));
  if (const auto& box = input.region)
    hasher.add(std::vector{box->left, box->top, box->right, box->bottom, box->frame_width, box->frame_height});
  if (!input.interval.whole()) hasher.add(input.interval.start).add(input.interval.end).add(input.interval.seconds);
  return hasher.digest();
}

bool pools(const RecipePart& part, InputKind kind) {
  const std::string pool = part.options.has("pool") ? part.options.text("pool") : "auto";
  return pool == "mean" || (pool == "auto" && kind == InputKind::video);
}

Extracted table_features(const Source& source) {
  Extracted result{{{source.table.features, layout_of_table(source)}, {}}};
  for (const Item& item : source.items) result.items.rows_of.push_back(item.wanted ? item.table_rows : Indices());
  if (!pools(source.recipe[0], InputKind::table)) return result;
  result.items.view.x = mean_rows(source.table.features, result.items.rows_of);
  for (int i = 0; i < std::ssize(source.items); ++i)
    result.items.rows_of[i].assign(source.items[i].wanted ? 1 : 0, i);
  return result;
}

}  // namespace

Extraction::Extraction(std::span<Source> sources, Cache& cache, ExtractionOptions options)
    : sources_(sources), cache_(cache), options_(std::move(options)) {
  require_device(options_.device);
  hash_inputs();
}

void Extraction::hash_inputs() {
  const auto for_inputs = [&](const auto& visit) {
    for (Source& source : sources_) {
      const bool all = needs_vocabulary(source);
      for (Item& item : source.items) {
        for (Input& input : item.inputs) {
          if ((item.wanted || all) && (!input.files.empty() || !input.poses.empty())) visit(source, item, input);
        }
      }
    }
  };
  for_inputs([&](Source&, Item&, const Input& input) {
    first_file_.emplace_back(&input, files_.size());
    for (const fs::path& file : input.files) files_.push_back(&file);
  });
  digests_ = digest_files(files_, cache_);
  std::size_t next = 0;
  for_inputs([&](Source& source, const Item& item, Input& input) {
    const auto own = std::span(digests_).subspan(first_file_[next++].second, input.files.size());
    const auto bad = std::ranges::find_if(own, [](const FileDigest& digest) { return !digest.problem.empty(); });
    if (bad == own.end()) input.content = content_of(input, own);
    if (bad != own.end() && item.wanted) source.skipped.emplace_back(input_name(input, item.id), bad->problem);
  });
  std::ranges::sort(first_file_);
}

ExtractorContext Extraction::context_for(const Source& source, std::shared_ptr<const Vocabulary> vocabulary) const {
  ExtractorContext context{input_kind(source.media), options_.device, HubOptions::from_environment()};
  context.vocabulary = std::move(vocabulary);
  context.file_digest = [&cache = cache_](const fs::path& file) {
    const FileDigest digest = digest_files({&file}, cache)[0];
    if (!digest.problem.empty()) fail("the weights are missing: {}", digest.problem);
    return digest.content;
  };
  context.hub.on_progress = [bar = std::shared_ptr<Progress>(), shown = std::uint64_t{0}](
                                std::uint64_t done, std::uint64_t total) mutable {
    if (!bar) say("extract: downloading {} MB of weights", total >> 20U);
    if (!bar) bar = std::make_shared<Progress>("download, MB", total >> 20U);
    if (done >> 20U > shown) bar->advance((done >> 20U) - std::exchange(shown, done >> 20U));
  };
  return context;
}

std::vector<Extracted> Extraction::run(const std::vector<Vocabularies>& vocabularies) {
  for (const Source& source : sources_) {
    if (!options_.allow_alike) refuse_blank_pictures(source, *this);
  }
  std::map<std::string, Channel> channels;
  std::vector<std::vector<Channel*>> channels_of(sources_.size());
  for (std::size_t s = 0; s < sources_.size(); ++s) {
    const Source& source = sources_[s];
    for (std::size_t p = 0; p < source.recipe.size() && input_kind(source.media) != InputKind::table; ++p) {
      std::unique_ptr<Extractor> extractor =
          make_extractor(source.recipe[p], context_for(source, vocabularies[s][p]));
      const std::string identity = extractor->identity();
      Channel& channel =
          channels.try_emplace(identity, std::move(extractor), &cache_.store(identity)).first->second;
      channels_of[s].push_back(&channel);
      for (const Item& item : source.items) {
        for (const Input& input : item.inputs) {
          if (item.wanted && input.content != Digest()) channel.inputs.push_back(&input);
        }
      }
    }
  }
  std::map<std::string, std::vector<Channel*>> passes;
  for (auto& [identity, channel] : channels) {
    channel.look_up(options_.keep);
    passes[channel.extractor->pass()].push_back(&channel);
  }
  if (options_.share.delegate) delegate_missing(channels);
  for (const auto& [pass, shared] : passes) extract_missing(shared);
  cache_.flush();

  std::vector<Extracted> results;
  results.reserve(sources_.size());
  for (std::size_t s = 0; s < sources_.size(); ++s) {
    const auto features_of = [&](const Input& input) { return Channel::features_digest(channels_of[s], input); };
    if (!options_.allow_alike) refuse_equal_features(sources_[s], features_of, *this);
    results.push_back(channels_of[s].empty() ? table_features(sources_[s]) : assemble(sources_[s], channels_of[s]));
  }
  return results;
}

void Extraction::delegate_missing(std::map<std::string, Channel>& channels) const {
  std::vector<std::uint64_t> missing;
  for (const auto& [identity, channel] : channels) {
    if (contains(channel.states, Channel::State::missing)) channel.extractor->prepare();
    for (std::size_t i = 0; i < channel.keys.size(); ++i) {
      if (channel.states[i] == Channel::State::missing) missing.push_back(channel.keys[i].low);
    }
  }
  if (missing.empty()) return;
  options_.share.delegate(missing);
  for (auto& [identity, channel] : channels) channel.read(Channel::State::extracted);
}

void Extraction::extract_missing(const std::vector<Channel*>& channels) {
  std::map<Digest, const Input*> missing;
  for (const Channel* const channel : channels) {
    for (std::size_t i = 0; i < channel->keys.size(); ++i) {
      if (channel->states[i] == Channel::State::missing && options_.share.includes(channel->keys[i].low))
        missing.try_emplace(channel->keys[i], channel->inputs[i]);
    }
  }
  std::vector<const Input*> inputs;
  inputs.reserve(missing.size());
  for (const auto& [key, input] : missing) inputs.push_back(input);
  // In the order of the files, and of the parts of a recording.
  std::ranges::sort(inputs, {}, [](const Input* input) {
    return std::pair(input->files.empty() ? "" : std::string_view(input->files[0].native()), input->interval.start);
  });

  const Extractor& leader = *channels[0]->extractor;
  const std::size_t batch = std::clamp<std::size_t>(inputs.size() / thread_budget(), 1, leader.batch_size());
  Progress progress("extract " + split(leader.identity(), ' ')[0], inputs.size());
  in_turn((inputs.size() + batch - 1) / batch, [&](std::size_t b) {
    const auto own = std::span(inputs).subspan(b * batch, std::min(batch, inputs.size() - b * batch));
    std::vector<Job> jobs;
    std::vector<Channel*> owners;
    for (const Input* const input : own) {
      for (Channel* const channel : channels) {
        const std::size_t i = channel->position(*input);
        if (i == channel->keys.size() || channel->keys[i] != input->content ||
            channel->states[i] != Channel::State::missing)
          continue;
        jobs.push_back({channel->extractor.get(), input});
        owners.push_back(channel);
      }
    }
    std::vector<Outcome> outcomes = leader.extract(jobs);
    for (std::size_t j = 0; j < jobs.size(); ++j) record(*owners[j], *jobs[j].input, std::move(outcomes[j]));
    progress.advance(own.size());
  });
}

void Extraction::examine(const std::string& identity, const std::vector<const Input*>& inputs,
                         const std::function<std::string(const Input&)>& compute,
                         const std::function<void(std::size_t, std::string_view)>& found) const {
  std::vector<Digest> keys(inputs.size());
  std::ranges::transform(inputs, keys.begin(), &Input::content);
  Store& store = cache_.store(identity);
  std::vector<bool> known(inputs.size());
  store.read(keys, [&](std::size_t i, std::string_view value) {
    known[i] = true;
    found(i, value);
  });

  const Indices missing = indices_where(std::ssize(inputs), [&](int i) { return !known[i]; });
  Progress progress(split(identity, ' ')[0], missing.size());
  in_turn(missing.size(), [&](std::size_t m) {
    const Input& input = *inputs[missing[m]];
    std::string value;
    if (problem_of([&] { value = compute(input); }).empty() && !has_changed(input)) {
      found(missing[m], value);
      store.put(input.content, std::move(value));
    }
    progress.advance();
  });
}

bool Extraction::has_changed(const Input& input) const {
  const std::size_t first =
      std::ranges::lower_bound(first_file_, &input, {}, [](const auto& entry) { return entry.first; })->second;
  for (std::size_t f = 0; f < input.files.size(); ++f) {
    if (!is_unchanged(input.files[f], digests_[first + f].stamp)) return true;
  }
  return false;
}

void Extraction::record(Channel& channel, const Input& input, Outcome outcome) {
  if (outcome.problem.empty() && has_changed(input)) outcome.problem = "changed while it was read";
  if (outcome.problem.empty() && !outcome.rows.allFinite()) outcome.problem = "its features are not finite";
  const std::size_t i = channel.position(input);
  channel.states[i] = outcome.problem.empty() ? Channel::State::extracted : Channel::State::failed;
  channel.problems[i] = outcome.problem;
  if (!outcome.problem.empty()) return;
  const std::string_view bytes = bytes_of(outcome.rows.data(), outcome.rows.size());
  channel.row_digests[i] = digest_of(bytes);
  channel.store->put(input.content, std::string(bytes));
  if (options_.keep) channel.rows[i] = std::move(outcome.rows);
}

Extracted Extraction::assemble(Source& source, const std::vector<Channel*>& channels) const {
  Extracted result;
  Index width = 0;
  for (const Channel* const channel : channels)
    width += result.items.view.layout.emplace_back(channel->extractor->block()).width;
  const bool pooled = std::ranges::any_of(
      source.recipe, [&](const RecipePart& part) { return pools(part, input_kind(source.media)); });
  result.items.rows_of.resize(source.items.size());
  std::vector<Features> blocks;
  int row_count = 0;
  for (std::size_t n = 0; n < source.items.size(); ++n) {
    const Item& item = source.items[n];
    std::vector<Features> parts(options_.keep ? channels.size() : 0);
    std::optional<Channel::State> state;  // The costliest among the inputs that gave features.
    for (const Input& input : item.inputs) {
      if (!item.wanted || input.content == Digest()) continue;
      const auto state_in = [&](const Channel* channel) { return channel->states[channel->position(input)]; };
      const Channel* const worst = std::ranges::max(channels, {}, state_in);
      if (state_in(worst) == Channel::State::failed)
        source.skipped.emplace_back(input_name(input, item.id), worst->problems[worst->position(input)]);
      if (state_in(worst) == Channel::State::failed || state_in(worst) == Channel::State::missing) continue;
      state = std::max(state.value_or(Channel::State::cached), state_in(worst));
      for (std::size_t c = 0; c < parts.size(); ++c) {
        const Features& rows = channels[c]->rows[channels[c]->position(input)];
        parts[c].conservativeResize(parts[c].rows() + rows.rows(), rows.cols());
        parts[c].bottomRows(rows.rows()) = rows;
      }
    }
    if (state) ++(state == Channel::State::cached ? result.cached : result.extracted);
    if (!state || parts.empty()) continue;
    // Parts with different numbers of rows can be joined only by their means.
    const bool one_row =
        pooled || std::ranges::any_of(parts, [&](const Features& part) { return part.rows() != parts[0].rows(); });
    Features& block = blocks.emplace_back(one_row ? 1 : parts[0].rows(), width);
    Index column = 0;
    for (const Features& part : parts) {
      block.middleCols(column, part.cols()) = one_row ? Features(part.colwise().mean()) : part;
      column += part.cols();
    }
    for (Index r = 0; r < block.rows(); ++r) result.items.rows_of[n].push_back(row_count++);
  }
  result.items.view.x.resize(row_count, width);
  for (; !blocks.empty(); blocks.pop_back()) {
    row_count -= static_cast<int>(blocks.back().rows());
    result.items.view.x.middleRows(row_count, blocks.back().rows()) = blocks.back();
  }
  return result;
}

Layout planned_layout(const Source& source) {
  if (input_kind(source.media) == InputKind::table) return layout_of_table(source);
  Layout layout;
  for (const RecipePart& part : source.recipe) {
    ExtractorContext context{.kind = input_kind(source.media),
                             .file_digest = [](const fs::path&) { return Digest(); }};
    if (part.needs_vocabulary()) {
      context.vocabulary = part.options.has("vocabulary") ? read_vocabulary(part.options.text("vocabulary"))
                                                          : std::make_shared<Vocabulary>(blank_vocabulary(part));
    }
    layout.push_back(make_extractor(part, context)->block());
  }
  return layout;
}

std::string input_name(const Input& input, const std::string& id) {
  if (input.files.empty()) return id;
  return input.files.size() > 1 && input.kind != InputKind::mesh ? input.files[0].parent_path() : input.files[0];
}

void check_skipped(const Source& source, bool strict) {
  if (source.skipped.empty()) return;
  if (!fs::exists(source.spec.path))
    fail("{} has vanished; what was extracted is in the cache", source.spec.path.string());
  std::size_t inputs = 0;
  for (const Item& item : source.items) inputs += item.wanted ? item.inputs.size() : 0;
  if (!strict && 20 * source.skipped.size() <= inputs) return;
  fail("{} of {} cannot be used, {}; the first is {}: {}", counted(source.skipped.size(), "file"),
       source.spec.path.string(), strict ? "and --strict allows none" : "which is over 5%", source.skipped[0].path,
       source.skipped[0].reason);
}

}  // namespace lupi
