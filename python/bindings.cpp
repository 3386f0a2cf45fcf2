// lupi._core: the learners, on arrays that Python has checked. The GIL is released while they work.

#include <nanobind/eigen/dense.h>
#include <nanobind/nanobind.h>
#include <nanobind/stl/filesystem.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/vector.h>

#include <boost/pending/disjoint_sets.hpp>

#include "core/digest.h"
#include "core/labels.h"
#include "core/parallel.h"
#include "learn/classifier_file.h"
#include "learn/dataset.h"
#include "learn/method.h"

namespace lupi {
namespace {

namespace nb = nanobind;
using Rows = Eigen::Ref<const Features>;

/// Each row is an item, except a row of NaN, which stands for one that is missing.
ItemFeatures items_of(const Rows& x, const std::string& kind) {
  const Indices present = indices_where(x.rows(), [&](int i) { return !std::isnan(x(i, 0)); });

  ItemFeatures items;
  items.view.x = x(present, Eigen::placeholders::all);
  const bool found_histograms = kind == "auto" && rows_are_shares(items.view.x);
  items.view.layout = table_layout(items.view.x, found_histograms ? "histogram" : kind, "X");

  items.rows_of.resize(x.rows());
  for (int row = 0; row < std::ssize(present); ++row) items.rows_of[present[row]] = {row};
  return items;
}

/// For each row, a number that it has in common with the rows that must stay in its fold: those of its group and,
/// as on the command line, those that are identical to it.
Indices tied_sets(const Rows& x, const Indices& groups) {
  boost::disjoint_sets_with_storage<> sets(x.rows());
  std::unordered_map<Digest, int> first_with_content;
  std::unordered_map<int, int> first_in_group;
  for (int i = 0; i < x.rows(); ++i) {
    const Digest content = digest_of(bytes_of(x.row(i).data(), x.cols()));
    first_with_content.try_emplace(content, i);
    sets.union_set(i, first_with_content.at(content));

    if (groups.empty()) continue;
    first_in_group.try_emplace(groups.at(i), i);
    sets.union_set(i, first_in_group.at(groups.at(i)));
  }

  Indices numbers(x.rows());
  for (int i = 0; i < x.rows(); ++i) numbers[i] = static_cast<int>(sets.find_set(i));
  return numbers;
}

/// The data of one call to fit.
class Problem {
 public:
  Problem(const Rows& x, const std::string& kind, Indices labels, Strings classes, const Indices& groups) {
    data_.item_labels = {.classes = std::move(classes), .labels = std::move(labels), .sets = tied_sets(x, groups)};
    data_.main = items_of(x, kind);
  }

  void add_paired(const Rows& x, const std::string& kind) { data_.paired = items_of(x, kind); }

  /// Arrays say nothing of where they came from, so one as wide as the main view is taken to have its features.
  void add_unpaired(const Rows& x, const std::string& kind, const Indices& labels) {
    constexpr int kTiedToNothing = -1;
    ItemFeatures items = items_of(x, kind);
    items.same_space = x.cols() == data_.main.view.x.cols();
    data_.unpaired.push_back(
        {.items = std::move(items), .labels = labels, .sets = Indices(labels.size(), kTiedToNothing)});
  }

  /// What the method needs and this data lacks, if anything.
  std::optional<std::string> lacks(const std::string& method) const {
    const auto unmet = unmet_requirement(find_named(methods(), method, "method").needs, available_in(data_));
    if (!unmet) return std::nullopt;
    return unmet->what;
  }

  /// The classifier, and whether its solver converged.
  std::pair<Classifier, bool> fit(const std::string& method, const Grid& grid, int folds, int fold_repeats,
                                  int seed, int threads) const {
    const Indices& labels = data_.item_labels.labels;
    Split split;
    split.train = indices_where(std::ssize(labels), [&](int i) { return labels[i] != kUnlabelled; });
    split.unlabelled = indices_where(std::ssize(labels), [&](int i) { return labels[i] == kUnlabelled; });

    const TrainOptions options{
        .grid = grid, .folds = folds, .fold_repeats = fold_repeats, .seed = training_seed(seed)};
    const TrainingSet set = training_set(data_, split, {}, {.seed = options.seed});
    Fit fit;
    with_threads(threads, [&] { fit = train(method, set, options); });

    Classifier classifier{.classes = data_.item_labels.classes,
                          .model = std::move(fit.model),
                          .method = method,
                          .settings = fit.settings};
    return {std::move(classifier), fit.converged};
  }

 private:
  Dataset data_;
};

Matrix scores_of(const Classifier& classifier, const Rows& x, const std::optional<Features>& twins, int threads) {
  Matrix scores;
  with_threads(threads, [&] { scores = classifier.model.scores(x, twins.value_or(Features())); });
  return scores;
}

/// The methods and their options as JSON, from which the build writes the estimators' classes.
std::string describe_methods() {
  Json all;
  for (const Method& method : methods()) {
    Json options = Json::array();
    for (const Option& option : method.options) {
      options.push_back({{"name", option.name},
                         {"help", option.help},
                         {"default", option.fallback},
                         {"choices", option.choices},
                         {"whole", option.type == Option::Type::integer}});
    }
    all[method.name] = {{"help", method.help},
                        {"privileged", method.needs.privileged == PrivilegedUse::required},
                        {"options", options}};
  }
  return dump_json(all);
}

// A classifier is pickled as the bytes of a model file.

nb::bytes pickled(const Classifier& classifier) {
  const std::string bytes = encode_classifier(classifier);
  return nb::bytes(bytes.data(), bytes.size());
}

/// nanobind hands over raw memory, in which the classifier has to be constructed.
void unpickle(Classifier& unconstructed, const nb::bytes& bytes) {
  const MemoryFile file({bytes.c_str(), bytes.size()});
  new (&unconstructed) Classifier(read_classifier(file.path()));
}

void bind(nb::module_& module) {
  const nb::call_guard<nb::gil_scoped_release> without_gil;
  const nb::exception<Error> error(module, "Error", PyExc_ValueError);

  module.attr("version") = LUPI_VERSION;
  module.def("describe_methods", describe_methods);
  module.def("without_missing_marks", without_missing_marks);
  module.def("read_classifier", [](const fs::path& path) { return read_classifier(path); }, without_gil);

  nb::class_<Classifier>(module, "Classifier")
      .def_ro("classes", &Classifier::classes)
      .def_ro("method", &Classifier::method)
      .def_ro("settings", &Classifier::settings)
      .def_ro("columns", &Classifier::columns)
      .def("scores", scores_of, nb::arg(), nb::arg().none(), nb::arg(), without_gil)
      .def("probabilities",
           [](const Classifier& self, const Matrix& scores) { return self.model.probabilities(scores); })
      .def("__getstate__", pickled)
      .def("__setstate__", unpickle);

  nb::class_<Problem>(module, "Problem")
      .def(nb::init<const Rows&, const std::string&, Indices, Strings, const Indices&>(), without_gil)
      .def("add_paired", &Problem::add_paired, without_gil)
      .def("add_unpaired", &Problem::add_unpaired, without_gil)
      .def("lacks", &Problem::lacks)
      .def("fit", &Problem::fit, without_gil);
}

}  // namespace
}  // namespace lupi

NB_MODULE(_core, module) { lupi::bind(module); }  // NOLINT: nanobind's macro
