// The commands that are not stages of an experiment.

#include "core/parallel.h"
#include "extract/media/pictures.h"
#include "extract/synthetic.h"
#include "pipeline/console.h"
#include "pipeline/model_file.h"
#include "pipeline/run.h"
#include "pipeline/tables/feature_space.h"

namespace lupi {
namespace {

/// A model's own weights are named by path, so they must be found, and be the ones that it was trained with.
void locate_weights(SavedModel& saved, const fs::path& given, Cache& cache) {
  for (const auto& [number, digest] : saved.weight_digests) {
    RecipePart& part = saved.recipe[number];
    const fs::path file = given.empty() ? fs::path(part.options.text("weights")) : given;
    if (digest_files({&file}, cache)[0].content.hex() != digest) {
      fail("the model needs the weights that were in {}, and {} {}; give their path with --weights",
           part.options.text("weights"), file.string(), fs::exists(file) ? "holds others" : "does not exist");
    }
    part.options.set(find_named(part.type->options, "weights", "option"), file.string());
  }
}

void report_skipped(const Source& source) {
  for (const std::vector<Skipped>* const unused : {&source.skipped, &source.strays}) {
    for (const auto& [path, reason] : *unused) say("skipped {}: {}", path, reason);
  }
}

}  // namespace

void predict(const PredictOptions& options, Cache& cache) {
  SavedModel saved = read_model(options.model);
  locate_weights(saved, options.weights, cache);
  SourceSpec spec{SourceSpec::Role::main, fs::absolute(options.source), options.media, to_string(saved.recipe)};
  Source source = scan_source(spec, {.trained_on = saved.media,
                                     .known_classes = saved.classifier.classes,
                                     .boxes_if_present = saved.media == Media::boxes});
  source.recipe = choose_recipe(source, {});
  align_with_model(source, saved.classifier);
  for (const std::string& note : source.notes) say("note: {}", note);

  const Extracted features =
      Extraction(std::span(&source, 1), cache, {.device = options.device, .allow_alike = options.allow_alike})
          .run({saved.vocabularies})[0];
  const Indices usable =
      indices_where(std::ssize(source.items), [&](int i) { return !features.items.rows_of[i].empty(); });
  Strings ids;
  for (const int i : usable) ids.push_back(source.items[i].id);
  fmt::print("{}", predictions_csv(saved.classifier, features.items, usable, ids, options.min_score));
  report_skipped(source);
  check_skipped(source, options.strict);
}

void render(const fs::path& source, const std::string& up, const fs::path& output) {
  Source meshes = scan_source({SourceSpec::Role::main, fs::absolute(source), "meshes"}, {});
  const PictureOptions options = picture_options(parse_recipe("dsift:up=" + up)[0]);
  for (const Item& item : meshes.items) {
    if (fs::exists(output / item.id))
      fail("{} exists already; choose another folder with -o", (output / item.id).string());
  }
  Strings problems(meshes.items.size());
  {
    Progress progress("render", problems.size());
    parallel_for(problems.size(), [&](std::size_t i) {
      problems[i] =
          problem_of([&] { write_pictures(meshes.items[i].inputs[0], options, output / meshes.items[i].id); });
      progress.advance();
    });
  }
  for (std::size_t i = 0; i < problems.size(); ++i) {
    if (!problems[i].empty()) meshes.skipped.emplace_back(meshes.items[i].inputs[0].files[0], problems[i]);
  }
  report_skipped(meshes);
  say("wrote the views of {} to {}", counted(problems.size() - meshes.skipped.size(), "model"), output.string());
  check_skipped(meshes, false);
}

void demo(const fs::path& folder, Cache& cache) {
  const fs::path data = folder / "data";
  const fs::path marker = data / ".lupi-demo";
  if (fs::exists(data) && !fs::exists(marker))
    fail("{} exists already; choose another folder with -o", data.string());
  say("This demo draws its own data. It is synthetic, and its figures say nothing about real data.");
  write_file(marker, "");
  draw_shapes(data, {.per_class = 40});
  draw_gestures(data, {.per_class = 40});
  const auto run = [&](std::string_view title, const std::string& toml) {
    std::fflush(stdout);
    say("");
    say("== {}", title);
    run_experiment(Experiment(parse_experiment_file(toml, "demo", folder)), Stage::report, cache);
  };
  run("Cluttered shapes, with clean clip art and boxes at training time",
      "main = 'data/photos'\nfeatures = 'dsift:words=100'\nunpaired = 'data/clipart'\npaired = 'data/boxes'\n"
      "train-per-class = 3\noutput = 'shapes'");
  run("Videos of gestures, with skeletons at training time",
      "main = 'data/videos'\nfeatures = 'hof:words=100,size=64'\npaired = 'data/skeletons'\ntrain-per-class = "
      "2\noutput = 'gestures'");
}

}  // namespace lupi
