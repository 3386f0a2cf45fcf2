#pragma once

#include <functional>
#include <optional>

#include "core/json.h"
#include "core/safetensors.h"
#include "learn/feature_map.h"

namespace lupi {

/// The part of model.lupi that works on features. The command line, the library and Python all read it here.
struct Classifier {
  Strings classes;
  Model model{};
  std::string method{};
  std::string settings{};
  Strings columns{};                 ///< The names of a table's feature columns, if it had any.
  std::string exported_recipe{};     ///< What made the table's features, if it was an export.
  Indices left_out{};                ///< The positions of columns of numbers that were no features.
  std::optional<int> first_index{};  ///< The index of the first column, if it was LIBSVM text.
};

/// A model file that holds the classifier, beside any other description and tensors.
std::string encode_classifier(const Classifier& classifier, Json description = Json::object(),
                              std::vector<TensorBytes> tensors = {});

/// A whole model file for a classifier of ready-made features, which `lupi predict` runs on a table.
std::string encode_table_model(const Classifier& classifier);

/// Calls `read_more` with the open file and its description, and reports any damage that it meets.
Classifier read_classifier(const fs::path& path,
                           const std::function<void(const SafetensorsFile&, const Json&)>& read_more = {});

}  // namespace lupi
