#include "pipeline/cli/commands.h"
#include "pipeline/cli/completion.h"
#include "pipeline/cli/listing.h"

namespace lupi {
namespace {

Action list_command(CLI::App& command) {
  const auto topic = std::make_shared<std::string>();
  command.add_option("topic", *topic, "features, methods or protocols")->required();
  return [topic] { fmt::print("{}", listing(*topic)); };
}

Action completion_command(CLI::App& command) {
  return [&command] { fmt::print("{}", completion_script(*command.get_parent())); };
}

}  // namespace

std::vector<Command> commands() {
  const auto stage = [](Stage last) { return [=](CLI::App& command) { return stage_command(command, last); }; };
  return {{"run", "Do every stage: scan, extract, evaluate, train and report", stage(Stage::report)},
          {"scan", "Show what is there: classes, counts, pairs, groups and problems; with -o, a contact sheet",
           stage(Stage::scan)},
          {"extract", "Extract features into the cache", stage(Stage::extract)},
          {"evaluate", "Compare methods on repeated splits, and give the verdict", stage(Stage::evaluate)},
          {"train", "Train and save a model on every label", stage(Stage::train)},
          {"report", "Write report.html, with its plots and tables", stage(Stage::report)},
          {"predict", "Print id,label,score for new items", predict_command},
          {"render", "Write the views that are rendered from meshes", render_command},
          {"cache", "List, verify or clean the cache", cache_command},
          {"list", "List the features, methods or protocols", list_command},
          {"demo", "Draw a small synthetic example, and run every stage on it", demo_command},
          {"completion", "Print a completion script for bash and zsh", completion_command}};
}

}  // namespace lupi
