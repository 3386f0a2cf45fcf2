#include "extract/descriptors/bag_of_words.h"

#include <deque>
#include <map>

#include "core/parallel.h"
#include "core/random.h"
#include "extract/descriptors/encoder.h"
#include "extract/descriptors/local_descriptor.h"

namespace lupi {
namespace {

/// k-means gets about this many descriptors for each word, and a small vocabulary gets as many as one of 400 words.
constexpr Index kDescriptorsPerWord = 100;
constexpr int kFewestWordsSampledFor = 400;

EncodingOptions encoding_options(const RecipePart& part) { return parse_options<EncodingOptions>(part.options); }

/// Encodes descriptors as they come, and appends a row for each sample.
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

/// Keeps a uniform sample of a stream, by reservoir sampling.
class SamplingSink final : public DescriptorSink {
 public:
  SamplingSink(Index capacity, Index width) : kept_(capacity, width) {}

  void add(const Features& descriptors, const Features& /*positions*/) override {
    for (Index i = 0; i < descriptors.rows(); ++i) {
      Index slot = seen_;
      if (seen_ >= kept_.rows()) slot = static_cast<Index>(random_.below(seen_ + 1));
      if (slot < kept_.rows()) kept_.row(slot) = descriptors.row(i);
      ++seen_;
    }
  }

  void end_sample() override {}
  auto sample() const { return kept_.topRows(std::min(seen_, kept_.rows())); }

 private:
  Features kept_;
  Index seen_ = 0;
  Random random_{0};
};

/// Computes the requested descriptors, reading the input once for each pass. Returns the input's problem, if any.
std::string describe_all(const Input& input, const std::vector<LocalDescriptor::Request>& requests) {
  std::map<std::string, std::vector<LocalDescriptor::Request>> passes;
  for (const LocalDescriptor::Request& request : requests) {
    std::string pass = request.descriptor->pass();
    if (pass.empty()) pass = std::to_string(passes.size());  // It shares its pass with no other.
    passes[pass].push_back(request);
  }

  return problem_of([&] {
    for (const auto& [pass, together] : passes) together[0].descriptor->describe(input, together);
  });
}

/// The samples of all inputs as one matrix. The last input comes first, and the words depend on that order.
Features stack_samples(const std::vector<SamplingSink>& sinks, Index width) {
  Index rows = 0;
  for (const SamplingSink& sink : sinks) rows += sink.sample().rows();

  Features stacked(rows, width);
  Index start = rows;
  for (const SamplingSink& sink : sinks) {
    start -= sink.sample().rows();
    stacked.middleRows(start, sink.sample().rows()) = sink.sample();
  }
  return stacked;
}

class BagOfWords final : public Extractor {
 public:
  BagOfWords(const RecipePart& part, const ExtractorContext& context)
      : descriptor_(part.type->make_descriptor(part)),
        encoding_(context.vocabulary, encoding_options(part)),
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
    std::size_t first = 0;
    while (first < jobs.size()) {
      std::size_t count = 1;
      while (first + count < jobs.size() && jobs[first + count].input == jobs[first].input) ++count;
      extract_one_input(jobs.subspan(first, count), std::span(outcomes).subspan(first, count));
      first += count;
    }
    return outcomes;
  }

 private:
  static void extract_one_input(std::span<const Job> jobs, std::span<Outcome> outcomes) {
    std::deque<EncodingSink> sinks;  // A deque, so that they stay where the requests point.
    std::vector<LocalDescriptor::Request> requests;
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      const auto& bag = dynamic_cast<const BagOfWords&>(*jobs[i].extractor);
      sinks.emplace_back(bag.encoding_, outcomes[i].rows);
      requests.push_back({.descriptor = bag.descriptor_.get(), .sink = &sinks.back()});
    }

    const std::string problem = describe_all(*jobs[0].input, requests);
    for (Outcome& outcome : outcomes) outcome.problem = problem;
  }

  std::unique_ptr<LocalDescriptor> descriptor_;
  Encoding encoding_;
  std::string identity_;
};

/// The pyramid is applied after descriptors have been assigned to words, so it has no part in a vocabulary.
RecipePart without_pyramid(RecipePart part) {
  part.options.clear("pyramid");
  return part;
}

}  // namespace

std::string vocabulary_identity(const RecipePart& part, InputKind kind) {
  return without_pyramid(part).identity(kind);
}

std::string vocabulary_name(const RecipePart& part, InputKind kind) {
  const fs::path file = part.vocabulary_file();
  return file.empty() ? without_pyramid(part).meaning(kind) : file.string();
}

std::vector<Vocabulary> learn_vocabularies(const Recipe& parts, const std::vector<const Input*>& inputs,
                                           const std::function<void()>& on_input) {
  std::vector<std::unique_ptr<LocalDescriptor>> descriptors;
  std::vector<std::vector<SamplingSink>> samples;  // By part, then by input.
  for (const RecipePart& part : parts) {
    descriptors.push_back(part.type->make_descriptor(part));
    const Index wanted =
        kDescriptorsPerWord * std::max(kFewestWordsSampledFor, encoding_options(part).word_count());
    const Index from_each_input = wanted / std::ssize(inputs) + 1;
    samples.emplace_back(inputs.size(), SamplingSink(from_each_input, descriptors.back()->width()));
  }

  Strings problems(inputs.size());
  parallel_for(inputs.size(), [&](std::size_t input) {
    std::vector<LocalDescriptor::Request> requests(parts.size());
    for (std::size_t part = 0; part < parts.size(); ++part) {
      requests[part] = {.descriptor = descriptors[part].get(), .sink = &samples[part][input]};
    }
    problems[input] = describe_all(*inputs[input], requests);
    on_input();
  });

  std::vector<Vocabulary> vocabularies;
  for (std::size_t part = 0; part < parts.size(); ++part) {
    const Features sample = stack_samples(samples[part], descriptors[part]->width());
    if (sample.rows() == 0) {
      const std::string example = inputs[0]->files.empty() ? "a picture in memory" : inputs[0]->files[0].string();
      fail("no file can be used, such as {}: {}", example, problems[0]);
    }
    vocabularies.push_back(fit_vocabulary(sample, encoding_options(parts[part])));
  }
  return vocabularies;
}

Vocabulary blank_vocabulary(const RecipePart& part) {
  const int words = encoding_options(part).word_count();
  const Features zeros = Features::Zero(words, part.type->make_descriptor(part)->width());
  return {.centres = zeros, .variances = zeros, .weights = Features::Zero(1, words)};
}

std::unique_ptr<Extractor> make_bag_of_words(const RecipePart& part, const ExtractorContext& context) {
  return std::make_unique<BagOfWords>(part, context);
}

}  // namespace lupi
