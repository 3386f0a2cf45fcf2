#include <malloc.h>

#include <csignal>

#include "extract/media/libraries.h"
#include "extract/recipe.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/console.h"
#include "pipeline/versions.h"

namespace lupi {
namespace {

constexpr int kFailed = 1;
constexpr int kWrongUsage = 2;

std::string version_text() {
  Strings lines;
  for (const auto& [name, version] : versions()) lines.push_back(fmt::format("{} {}", name, version));
  return join(lines, "\n");
}

/// CLI11 is told to let unknown arguments through, so that the error can suggest the nearest flag.
void refuse_unknown_arguments(const CLI::App& command) {
  Strings flags;
  for (const CLI::Option* const option : command.get_options()) flags.push_back(option->get_name());

  const Strings unknown = command.remaining();
  for (const std::string& argument : unknown) {
    if (argument.starts_with('-')) fail_unknown("option", split(argument, '=')[0], flags);
  }
  if (!unknown.empty()) fail<UsageError>("unexpected argument '{}'", unknown[0]);
}

int run_command_line(int argc, char** argv) {
  CLI::App app("Learning with privileged information in vision", "lupi");
  app.set_version_flag("--version", version_text);
  app.require_subcommand(1);

  const std::vector<Command> all = commands();
  std::map<std::string, Action> actions;
  for (const Command& command : all) {
    CLI::App& subcommand = *app.add_subcommand(command.name, command.help);
    subcommand.allow_extras();
    actions[command.name] = command.declare(subcommand);
  }

  if (argc > 1 && argv[1][0] != '-') find_named(all, argv[1], "command");  // Throws, with the nearest name.
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& done) {
    return app.exit(done);
  } catch (const CLI::ParseError& error) {
    if (argc == 1) fmt::print(stderr, "{}", app.help());
    fail<UsageError>("{}", error.what());
  }

  const CLI::App& chosen = *app.get_subcommands()[0];
  refuse_unknown_arguments(chosen);
  actions[chosen.get_name()]();
  if (std::fflush(stdout) != 0) fail("cannot write to standard output");
  return 0;
}

}  // namespace
}  // namespace lupi

int main(int argc, char** argv) {
  // Activations come and go by the megabyte; returning them to the system each time would cost page faults.
  mallopt(M_MMAP_THRESHOLD, 32 << 20);
  mallopt(M_TRIM_THRESHOLD, 128 << 20);
  mallopt(M_TOP_PAD, 16 << 20);

  // A limit on the size of files then makes a write fail with a message, and does not end the process.
  std::signal(SIGXFSZ, SIG_IGN);

  try {
    lupi::prepare_vision_libraries();
    return lupi::run_command_line(argc, argv);
  } catch (const std::bad_alloc&) {
    std::fputs("lupi: out of memory; lower --threads, or use fewer items or a narrower recipe\n", stderr);
    return lupi::kFailed;
  } catch (const std::exception& error) {
    lupi::Console().message(std::string("lupi: ") + error.what());
    return dynamic_cast<const lupi::UsageError*>(&error) != nullptr ? lupi::kWrongUsage : lupi::kFailed;
  }
}
