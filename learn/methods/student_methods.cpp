// The methods that are a student and nothing else. They differ in what the teacher may read.

#include "core/error.h"
#include "core/option_table.h"
#include "learn/methods/registry.h"
#include "learn/methods/student.h"

namespace lupi {
namespace {

struct DomainTransferSettings {
  enum class SelfTraining { on, off };

  double private_weight = TeacherInputs().private_weight;
  SelfTraining self_training = SelfTraining::on;

  void declare(OptionTable& table) {
    table.number(private_weight, "rho", {.least = 0, .most = 1e6}, "The weight of each source's private part");
    table.choice(self_training, "self-train", {"true", "false"}, "Whether to learn from the unlabelled items too");
  }
};

/// These settings are not searched, so a grid may give only one value for each.
DomainTransferSettings domain_transfer_settings(const Grid& grid) {
  const OptionList declared = declared_options<DomainTransferSettings>();
  Options values(declared);
  for (const Option& option : declared) {
    const auto given = grid.find(option.name);
    if (given == grid.end()) continue;
    if (given->second.size() != 1) fail<UsageError>("domain-transfer.{} takes one value", option.name);
    values.set(option, given->second.front());
  }
  return parse_options<DomainTransferSettings>(values);
}

Fit train_self_taught(const PreparedSet& prepared, const TrainOptions& options) {
  return train_student(prepared, options, {});
}

Fit train_distilled(const PreparedSet& prepared, const TrainOptions& options) {
  return train_student(prepared, options, {.twins = true});
}

Fit train_domain_transfer(const PreparedSet& prepared, const TrainOptions& options) {
  const DomainTransferSettings settings = domain_transfer_settings(options.grid);
  return train_student(prepared, options,
                       {.unpaired = true,
                        .unlabelled = settings.self_training == DomainTransferSettings::SelfTraining::on,
                        .private_weight = settings.private_weight});
}

}  // namespace

std::vector<Method> student_methods() {
  return {
      {.name = "self-train",
       .help = "Learns from the unlabelled items too, with no privileged view",
       .needs = {.uses_unlabelled = true},
       .train = train_self_taught,
       .seconds = student_seconds},
      {.name = "distill",
       .help = "A teacher on both views labels the unlabelled pairs for a main-view student",
       .needs = {.privileged = PrivilegedUse::required, .pairs = true, .uses_unlabelled = true},
       .train = train_distilled,
       .seconds = student_seconds},
      {.name = "domain-transfer",
       .help = "Shares weights with an unpaired source in the same feature space, then self-trains",
       .needs = {.privileged = PrivilegedUse::required, .unpaired_in_same_space = true, .uses_unlabelled = true},
       .options = declared_options<DomainTransferSettings>(),
       .train = train_domain_transfer,
       .seconds = student_seconds}};
}

}  // namespace lupi
