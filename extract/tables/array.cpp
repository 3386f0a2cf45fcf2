#include "extract/tables/array.h"

#include "core/error.h"

namespace lupi {

Features Array::matrix() const {
  if (!problem.empty()) fail("{}", problem);
  if (shape.empty() || values.empty()) fail("the array is empty, or holds no numbers");
  return Eigen::Map<const Features>(values.data(), shape[0], std::ssize(values) / shape[0]);
}

Array Array::permuted(const Indices& order) const {
  Shape strides(shape.size(), 1);
  for (std::size_t axis = shape.size(); axis > 1; --axis) strides[axis - 2] = strides[axis - 1] * shape[axis - 1];
  strides = take(strides, order);

  // `position` counts through the result like an odometer, and `source` follows it in this array.
  Array result{.shape = take(shape, order), .values = std::vector<float>(values.size()), .texts = texts};
  Shape position(shape.size());
  std::int64_t source = 0;
  for (float& value : result.values) {
    value = values[source];
    for (Index axis = std::ssize(shape) - 1; axis >= 0; --axis) {
      source += strides[axis];
      ++position[axis];
      if (position[axis] < result.shape[axis]) break;
      source -= strides[axis] * position[axis];
      position[axis] = 0;
    }
  }
  return result;
}

void Array::set_numbers(std::size_t count, const std::function<double(std::size_t)>& number_at) {
  values.resize(count);
  const bool is_vector = contains(shape, static_cast<std::int64_t>(count));
  for (std::size_t i = 0; i < count; ++i) {
    const double number = number_at(i);
    values[i] = static_cast<float>(number);
    if (is_vector) texts.push_back(std::isnan(number) ? "" : fmt::to_string(number));
  }
}

Array Array::from_column_major() const {
  Indices reversed = all_indices(std::ssize(shape));
  std::ranges::reverse(reversed);
  return Array{.shape = take(shape, reversed), .values = values, .texts = texts}.permuted(reversed);
}

void check_dense_size(std::string_view name, double values, std::size_t stored) {
  // A small file must not be able to ask for gigabytes of zeros.
  constexpr double kValuesPerStored = 1e4;
  constexpr double kAlwaysAllowed = 1e8;
  constexpr double kMostValues = 1e9;
  if (values > std::clamp(kValuesPerStored * static_cast<double>(stored), kAlwaysAllowed, kMostValues)) {
    fail("{} has {:.0f} values with its zeros, which is over the limit; reduce its columns first", name, values);
  }
}

NamedArrays read_arrays(const fs::path& path) {
  const std::string extension = extension_of(path);
  const InputFile readable(path);
  try {
    NamedArrays arrays;
    if (extension == ".mat") {
      arrays = read_matlab(path);
    } else if (extension == ".npz") {
      arrays = read_npz(path);
    } else {
      arrays.emplace("", parse_npy(read_file(path)));
    }

    if (arrays.empty()) fail("no array of numbers");
    const auto is_readable = [](const auto& entry) { return entry.second.problem.empty(); };
    if (std::ranges::none_of(arrays, is_readable)) fail("{}", arrays.begin()->second.problem);
    return arrays;
  } catch (const Error& error) {
    fail("{}: {}", path.string(), error.what());
  }
}

const Array* find_array(const NamedArrays& arrays, std::initializer_list<std::string_view> names) {
  for (const std::string_view wanted : names) {
    Strings found;
    for (const auto& [name, array] : arrays) {
      if (lower(name) == wanted) found.push_back(name);
    }
    const bool is_field = found.empty();
    for (const auto& [name, array] : arrays) {
      if (is_field && lower(name).ends_with(fmt::format(".{}", wanted))) found.push_back(name);
    }
    if (found.empty()) continue;

    if (is_field && found.size() > 1) fail("both {} and {} could be meant; save one to a file", found[0], found[1]);
    const Array& array = arrays.at(found[0]);
    if (!array.problem.empty()) fail("{}", array.problem);
    return &array;
  }
  return nullptr;
}

}  // namespace lupi
