#pragma once

#include "pipeline/cache/cache.h"
#include "pipeline/slurm.h"

namespace lupi {

enum class Stage { scan, extract, evaluate, train, report };

/// Does every stage up to `last`, reusing whatever the cache holds. Results go to standard output and the output
/// folder.
void run_experiment(Experiment experiment, Stage last, Cache& cache, const SlurmOptions& slurm = {});

struct PredictOptions {
  fs::path model;
  fs::path source;
  std::string media;
  fs::path weights;  ///< Where a model's own weights file is now.
  std::string device = "cpu";
  double min_score = 0;
  bool strict = false;
  bool allow_alike = false;
};

/// Prints `id,label,score` for each item of a source.
void predict(const PredictOptions& options, Cache& cache);

/// Writes the views of each mesh of a source, in a folder of its own.
void render(const fs::path& source, const std::string& up, const fs::path& output);

/// Draws a small synthetic example, and runs every stage on it.
void demo(const fs::path& folder, Cache& cache);

/// lupi and the libraries that shape its results.
std::vector<std::pair<std::string, std::string>> versions();

}  // namespace lupi
