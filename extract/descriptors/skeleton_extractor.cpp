#include "extract/descriptors/skeleton_extractor.h"

namespace lupi {
namespace {

/// A skeleton takes little time, so several share the cost of a job.
constexpr std::size_t kSkeletonsPerBatch = 16;

class SkeletonExtractor final : public Extractor {
 public:
  SkeletonExtractor(const RecipePart& part, FeatureKind kind, DescribePeople describe)
      : identity_(part.identity(InputKind::skeleton)),
        reading_(parse_options<SkeletonOptions>(part.options)),
        kind_(kind),
        describe_(std::move(describe)) {}

  std::string identity() const override { return identity_; }
  std::size_t batch_size() const override { return kSkeletonsPerBatch; }

  /// The width is found by describing any pose whose joints lie apart.
  Block block() const override {
    const Pose any = Eigen::Vector<float, Joint::count>::LinSpaced(0, 1).replicate<1, 3>();
    return {.kind = kind_, .width = std::ssize(describe_({Track{any}}))};
  }

  std::vector<Outcome> extract(std::span<const Job> jobs) const override {
    std::vector<Outcome> outcomes(jobs.size());
    for (std::size_t i = 0; i < jobs.size(); ++i) {
      outcomes[i].problem = problem_of([&] { outcomes[i].rows = features_of(*jobs[i].input); });
    }
    return outcomes;
  }

 private:
  Features features_of(const Input& input) const {
    const std::vector<float> values = describe_(track_people(read_skeleton(input, reading_)));
    return Eigen::Map<const Features>(values.data(), 1, std::ssize(values));
  }

  std::string identity_;
  SkeletonOptions reading_;
  FeatureKind kind_;
  DescribePeople describe_;
};

}  // namespace

std::unique_ptr<Extractor> make_skeleton_extractor(const RecipePart& part, FeatureKind kind,
                                                   DescribePeople describe) {
  return std::make_unique<SkeletonExtractor>(part, kind, std::move(describe));
}

void declare_people(OptionTable& table, int& people) {
  table.integer(people, "people", {.least = 1, .most = 8}, "How many people to describe, the most prominent first");
}

}  // namespace lupi
