// Fits SVM MMD with an unpaired collection, and prints the class of each training sample.

#include <lupi/train.h>

#include <cstdio>

int main() {
  try {
    const lupi::Features x{{0, 1}, {1, 0}, {4, 5}, {5, 4}};
    const lupi::Features sketches{{-1}, {-2}, {1}, {2}};
    lupi::TrainingSet set{{x, {{lupi::FeatureKind::table, 2}}}, {0, 0, 1, 1}};
    set.unpaired.push_back({{sketches, {{lupi::FeatureKind::table, 1}}}, {0, 0, 1, 1}});
    for (const int label : lupi::row_argmax(lupi::train("svm-mmd", set).model.scores(x))) std::printf("%d ", label);
  } catch (const std::exception& error) {
    std::puts(error.what());
    return 1;
  }
}
