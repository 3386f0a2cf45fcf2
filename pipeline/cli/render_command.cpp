#include "core/parallel.h"
#include "extract/media/pictures.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/cli/endings.h"
#include "pipeline/cli/flags.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

struct RenderArguments {
  fs::path source;
  std::string up = "auto";
};

/// Writes the views of each mesh in a folder of its own, and returns the meshes that could not be read.
std::vector<Skipped> write_views(const Source& meshes, const PictureOptions& options, const fs::path& output,
                                 Observer& observer) {
  Strings problems(meshes.items.size());
  const auto progress = observer.begin("render", problems.size());
  parallel_for(problems.size(), [&](std::size_t i) {
    const Item& item = meshes.items[i];
    problems[i] = problem_of([&] { write_pictures(item.inputs[0], options, output / item.id); });
    progress->advance(1);
  });

  std::vector<Skipped> skipped = meshes.skipped;
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (!problems[i].empty())
      skipped.push_back({.path = meshes.items[i].inputs[0].files[0], .reason = problems[i]});
  }
  return skipped;
}

void render(const RenderArguments& given, const fs::path& output) {
  const Source meshes = scan_source({.path = fs::absolute(given.source), .media = Media::meshes}, {});
  Options up;
  up.set(find_named(declared_options<PictureOptions>(), "up", "option"), given.up);
  for (const Item& item : meshes.items) {
    if (fs::exists(output / item.id))
      fail("{} exists already; choose another folder with -o", (output / item.id).string());
  }

  Console console;
  const std::vector<Skipped> skipped = write_views(meshes, parse_options<PictureOptions>(up), output, console);
  show_skipped(skipped, meshes.strays, console);
  const std::size_t failed = skipped.size() - meshes.skipped.size();
  console.say("wrote the views of {} to {}", counted(meshes.items.size() - failed, "model"), output.string());
  check_skipped(meshes, skipped, false);
}

}  // namespace

Action render_command(CLI::App& command) {
  const auto given = std::make_shared<RenderArguments>();
  command.add_option("source", given->source, "A mesh, or a folder of them")->required();
  command.add_option("--up", given->up,
                     "The axis that points up: x, y, z, -x, -y or -z; auto is z for OFF and STL, y for the rest");
  const auto flags = std::make_shared<Flags>(command, Strings{"output", "threads"});

  return [given, flags] {
    const RunOptions options = flags->parsed().run;
    with_threads(options.threads.value_or(0),
                 [&] { render(*given, options.output.empty() ? "lupi-views" : options.output); });
  };
}

}  // namespace lupi
