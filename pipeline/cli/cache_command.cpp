#include "pipeline/cache/maintenance.h"
#include "pipeline/cli/commands.h"
#include "pipeline/cli/flags.h"
#include "pipeline/phrases.h"

namespace lupi {
namespace {

struct CacheArguments {
  std::string action;
  CleanOptions clean;
};

void print_stores(const fs::path& root) {
  const std::string table = list_cache(root);
  fmt::print("{}{}\n{}", root.string(), table.empty() ? " is empty" : "", table);
}

void print_damage(const fs::path& root) {
  std::size_t intact = 0;
  const Strings problems = verify_cache(root, intact);
  for (const std::string& problem : problems) fmt::print("{}\n", problem);
  fmt::print("{} intact\n", counted(intact, "shard"));
  if (problems.empty()) return;
  fail("{} damaged; nothing damaged is used, and `lupi cache clean --damaged` removes it",
       counted(problems.size(), "shard"));
}

void clean_and_print(const fs::path& root, const CleanOptions& options) {
  const auto [files, bytes] = clean_cache(root, options);
  if (options.dry_run) {
    for (const fs::path& file : files) fmt::print("{}\n", file.string());
  }
  fmt::print("{} {}, {:.1f} MB\n", options.dry_run ? "would remove" : "removed", counted(files.size(), "file"),
             static_cast<double>(bytes) / 1e6);
}

}  // namespace

Action cache_command(CLI::App& command) {
  const auto given = std::make_shared<CacheArguments>();
  CleanOptions& clean = given->clean;
  command.add_option("action", given->action, "list, verify or clean")->required();
  command.add_option("store", clean.store, "For clean: only the stores whose names start with this");
  command.add_flag("--dry-run", clean.dry_run, "For clean: only print what would be removed");
  command.add_flag("--damaged", clean.only_damaged, "For clean: only damaged files");
  command
      .add_option("--older-than", clean.older_than_days,
                  "For clean: only files written more than this many days ago")
      ->type_name("DAYS");
  const auto flags = std::make_shared<Flags>(command, Strings{"cache"});

  return [given, flags] {
    const fs::path root = cache_folder(flags->parsed().run.cache);
    if (given->action == "list") {
      print_stores(root);
    } else if (given->action == "verify") {
      print_damage(root);
    } else if (given->action == "clean") {
      clean_and_print(root, given->clean);
    } else {
      fail_unknown("cache action", given->action, {"list", "verify", "clean"});
    }
  };
}

}  // namespace lupi
