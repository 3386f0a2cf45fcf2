#include "extract/descriptors/bag_of_words.h"

#include <deque>
#include <map>

#include "core/parallel.h"
#include "core/random.h"
#include "extract/descriptors/encoder.h"

namespace lupi {
namespace {

constexpr Index kDescriptorsPerWord = 100;

class EncodingSink final : public DescriptorSink {
 public:
  EncodingSink(const Encoding& encoding, Features& rows) : encoding_(encoding), rows_(rows) {}

  void add(const Features& descriptors, const Features& positions) override {
    encoding_.accumulate(descriptors, positions, sums_);
  }

  void end_sample() override {
    rows_.conservativeResize(rows_.rows() + 1, encoding_.block().width);
    rows_.bottomRows(1) = encoding_.finish(sums_);
    sums_.resize(0, 0);
  }

 private:
  const Encoding& encoding_;
  Features& rows_;
  Matrix sums_;
};

/// Keeps a uniform sample of a stream.
class SamplingSink final : public DescriptorSink {
 public:
  SamplingSink(Index capacity, Index width) : kept_(capacity, width) {}

  void add(const Features& descriptors, const Features& /*positions*/) override {
    for (Index i = 0; i < descriptors.rows(); ++i, ++seen_) {
      const Index slot = seen_ < kept_.rows() ? seen_ : static_cast<Index>(random_.below(seen_ + 1));
      if (slot < kept_.rows()) kept_.row(slot) = descriptors.row(i);
    }
  }

  void end_sample() override {}
  auto sample() const { return kept_.topRows(std::min(seen_, kept_.rows())); }

 private:
  Features kept_;
  Index seen_ = 0;
  Random random_{0};
};

/// Computes the requested descriptors, reading the input once for each pass.
std::string describe_all(const Input& input, const std::vector<LocalDescriptor::Request>& requests) {
  std::map<std::string, std::vector<LocalDescriptor::Request>> passes;
  for (const auto& request : requests) {
    const std::string pass = request.first->pass();
    passes[pass.empty() ? std::to_string(passes.size()) : pass].push_back(request);
  }
  return problem_of([&] {
    for (const auto& [name, shared] : passes) shared[0].first->describe(input, shared);
  });
}

class BagOfWords final : public Extractor {
 public:
  BagOfWords(const RecipePart& part, const ExtractorContext& context)
      : descriptor_(part.type->make_descriptor(part)),
        encoding_(context.vocabulary, part.options),
        identity_(
            fmt::format("{} vocabulary={}", part.identity(context.kind), context.vocabulary->digest().hex())) {
    if (context.vocabulary->centres.cols() != descriptor_->width() || context.vocabulary->centres.rows() == 0) {
      fail("this vocabulary was not learned for {}", part.type->name);
    }
  }

  std::string identity() const override { return identity_; }
  Block block() const override { return encoding_.block(); }
  std::string pass() const override { return descriptor_->pass().empty() ? identity_ : descriptor_->pass(); }

  std::vector<Outcome> extract(std::span<const Job> jobs) const override {
    std::vector<Outcome> outcomes(jobs.size());
    for (std::size_t first = 0, last = 0; first < jobs.size(); first = last) {
      std::deque<EncodingSink> sinks;
      std::vector<LocalDescriptor::Request> requests;
      for (; last < jobs.size() && jobs[last].input == jobs[first].input; ++last) {
        const auto& bag = dynamic_cast<const BagOfWords&>(*jobs[last].extractor);
        requests.emplace_back(bag.descriptor_.get(), &sinks.emplace_back(bag.encoding_, outcomes[last].rows));
      }
      const std::string problem = describe_all(*jobs[first].input, requests);
      for (std::size_t i = first; i < last; ++i) outcomes[i].problem = problem;
    }
    return outcomes;
  }

 private:
  std::unique_ptr<LocalDescriptor> descriptor_;
  Encoding encoding_;
  std::string identity_;
};

RecipePart without_pyramid(RecipePart part) {
  part.options.clear("pyramid");
  return part;
}

}  // namespace

std::string vocabulary_identity(const RecipePart& part, InputKind kind) {
  return without_pyramid(part).identity(kind);
}

std::string vocabulary_name(const RecipePart& part, InputKind kind) {
  return part.options.has("vocabulary") ? part.options.text("vocabulary") : without_pyramid(part).meaning(kind);
}

std::vector<Vocabulary> learn_vocabularies(const Recipe& parts, const std::vector<const Input*>& inputs,
                                           const std::function<void()>& on_input) {
  std::vector<std::unique_ptr<LocalDescriptor>> descriptors;
  std::vector<std::vector<SamplingSink>> samples;
  for (const RecipePart& part : parts) {
    descriptors.push_back(part.type->make_descriptor(part));
    const Index wanted = kDescriptorsPerWord * std::max(400, part.options.integer("words"));
    samples.emplace_back(inputs.size(), SamplingSink(wanted / std::ssize(inputs) + 1, descriptors.back()->width()));
  }
  Strings problems(inputs.size());
  parallel_for(inputs.size(), [&](std::size_t i) {
    std::vector<LocalDescriptor::Request> requests(parts.size());
    for (std::size_t p = 0; p < parts.size(); ++p) requests[p] = {descriptors[p].get(), &samples[p][i]};
    problems[i] = describe_all(*inputs[i], requests);
    on_input();
  });

  std::vector<Vocabulary> vocabularies;
  for (std::size_t p = 0; p < parts.size(); ++p) {
    Index count = 0;
    for (const SamplingSink& sink : samples[p]) count += sink.sample().rows();
    if (count == 0) fail("no file can be used, such as {}: {}", inputs[0]->files[0].string(), problems[0]);
    Features all(count, descriptors[p]->width());
    for (const SamplingSink& sink : samples[p]) {
      count -= sink.sample().rows();
      all.middleRows(count, sink.sample().rows()) = sink.sample();
    }
    vocabularies.push_back(fit_vocabulary(all, parts[p].options));
  }
  return vocabularies;
}

Vocabulary blank_vocabulary(const RecipePart& part) {
  const Features zeros = Features::Zero(word_count(part.options), part.type->make_descriptor(part)->width());
  return {zeros, zeros, Features::Zero(1, zeros.rows())};
}

std::unique_ptr<Extractor> make_bag_of_words(const RecipePart& part, const ExtractorContext& context) {
  return std::make_unique<BagOfWords>(part, context);
}

}  // namespace lupi
