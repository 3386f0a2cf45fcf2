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
  ItemFeatures items{{x(present, Eigen::placeholders::all), {}}, std::vector<Indices>(x.rows())};
  items.view.layout =
      table_layout(items.view.x, kind == "auto" && rows_are_shares(items.view.x) ? "histogram" : kind, "X");
  for (int row = 0; row < std::ssize(present); ++row) items.rows_of[present[row]] = {row};
  return items;
}

/// As on the command line, rows that are identical stay together, like those of one group.
Indices tied_sets(const Rows& x, const Indices& groups) {
  boost::disjoint_sets_with_storage<> sets(x.rows());
  std::unordered_map<Digest, int> first_with;
  for (int i = 0; i < x.rows(); ++i) {
    sets.union_set(i, first_with.try_emplace(digest_of(bytes_of(x.row(i).data(), x.cols())), i).first->second);
    if (!groups.empty())
      sets.union_set(i,
                     first_with.try_emplace(Digest{0, static_cast<std::uint64_t>(groups.at(i))}, i).first->second);
  }
  Indices numbers(x.rows());
  for (int i = 0; i < x.rows(); ++i) numbers[i] = static_cast<int>(sets.find_set(i));
  return numbers;
}

/// The data of one call to fit.
struct Problem {
  Dataset data;

  Problem(const Rows& x, const std::string& kind, Indices labels, Strings classes, const Indices& groups) {
    data.item_labels = {std::move(classes), std::move(labels), tied_sets(x, groups)};
    data.main = items_of(x, kind);
  }

  void add_paired(const Rows& x, const std::string& kind) { data.paired = items_of(x, kind); }

  void add_unpaired(const Rows& x, const std::string& kind, const Indices& labels) {
    ItemFeatures items = items_of(x, kind);
    items.same_space = x.cols() == data.main.view.x.cols();
    data.unpaired.emplace_back(std::move(items), labels, Indices(labels.size(), -1));
  }

  std::pair<Classifier, bool> fit(const std::string& method, const Grid& grid, int folds, int fold_repeats,
                                  int seed, int threads) const {
    const Indices& labels = data.item_labels.labels;
    Split split;
    for (int i = 0; i < std::ssize(labels); ++i)
      (labels[i] == kUnlabelled ? split.unlabelled : split.train).push_back(i);
    const TrainOptions options{grid, folds, fold_repeats, training_seed(seed)};
    Fit fit;
    with_threads(threads,
                 [&] { fit = train(method, training_set(data, split, {}, {.seed = options.seed}), options); });
    return {{data.item_labels.classes, std::move(fit.model), method, fit.settings}, fit.converged};
  }
};

Matrix scores_of(const Classifier& classifier, const Rows& x, const std::optional<Features>& twins, int threads) {
  Matrix scores;
  with_threads(threads, [&] { scores = classifier.model.scores(x, twins.value_or(Features())); });
  return scores;
}

std::string describe_methods() {
  Json all;
  for (const Method& method : methods()) {
    Json& entry = all[method.name] = {{"help", method.help},
                                      {"privileged", method.needs.privileged == PrivilegedUse::required},
                                      {"options", Json::array()}};
    for (const Option& option : method.options) {
      entry["options"].push_back({{"name", option.name},
                                  {"help", option.help},
                                  {"default", option.fallback},
                                  {"choices", option.choices},
                                  {"whole", option.type == Option::Type::integer}});
    }
  }
  return dump_json(all);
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
      .def("__getstate__",
           [](const Classifier& self) {
             const std::string bytes = encode_classifier(self);
             return nb::bytes(bytes.data(), bytes.size());
           })
      .def("__setstate__", [](Classifier& self, const nb::bytes& bytes) {
        new (&self) Classifier(read_classifier(MemoryFile({bytes.c_str(), bytes.size()}).path()));
      });

  nb::class_<Problem>(module, "Problem")
      .def(nb::init<const Rows&, const std::string&, Indices, Strings, const Indices&>(), without_gil)
      .def("add_paired", &Problem::add_paired, without_gil)
      .def("add_unpaired", &Problem::add_unpaired, without_gil)
      .def("fit", &Problem::fit, without_gil);
}

}  // namespace
}  // namespace lupi

NB_MODULE(_core, module) { lupi::bind(module); }  // NOLINT: nanobind's macro
