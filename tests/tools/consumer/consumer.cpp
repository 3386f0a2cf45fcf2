// Trains on a table with twins, saves the model to model.lupi, loads it, and prints its probabilities.
//
// Reads the numbers of rows and columns from standard input, then for each row its label, features and twin.

#include <lupi/train.h>

#include <cstdio>
#include <iostream>

namespace {

lupi::TrainingSet read_set() {
  int rows = 0;
  int columns = 0;
  std::cin >> rows >> columns;

  const lupi::FeatureMatrix empty{.x = lupi::Features::Zero(rows, columns), .layout = {{.width = columns}}};
  lupi::TrainingSet set{.main = empty, .labels = lupi::Indices(rows), .classes = 3};
  set.paired = {.view = empty, .twins_of = {}};
  for (int i = 0; i < rows; ++i) {
    std::cin >> set.labels[i];
    for (float& value : set.main.x.row(i)) std::cin >> value;
    for (float& value : set.paired->view.x.row(i)) std::cin >> value;
    set.paired->twins_of.push_back({i});
  }
  return set;
}

template <class Call>
void print_usage_error(const Call& call) {
  try {
    call();
  } catch (const lupi::UsageError& error) {
    std::cerr << error.what() << '\n';
  }
}

void run() {
  const lupi::TrainingSet set = read_set();
  const lupi::TrainedModel trained = lupi::train("svm-plus", set, {.grid = {{"C", {"10"}}}, .folds = 1}).model;
  trained.save("model.lupi", {"ant", "bee", "cat"});

  // The result is used and resized here, by Eigen's code as this program's flags have compiled it.
  lupi::Matrix probabilities = lupi::TrainedModel::load("model.lupi").probabilities(set.main.x);
  const lupi::Matrix identity = lupi::Matrix::Identity(probabilities.rows(), probabilities.rows());
  probabilities = identity * probabilities;
  for (const double value : probabilities.reshaped<Eigen::RowMajor>()) std::printf("%.17g\n", value);

  print_usage_error([&] { lupi::train("domain-transfer", set); });
  print_usage_error([&] { trained.save("other.lupi", {"ant"}); });
  print_usage_error([&] { lupi::train("svm-2k", set, {.folds = 1}).model.save("other.lupi"); });
}

}  // namespace

int main() {
  try {
    run();
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 1;
  }
}
