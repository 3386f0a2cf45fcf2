#pragma once

#include <map>

#include "core/matrix.h"
#include "core/safetensors.h"
#include "core/text.h"

namespace lupi {

/// An array from a NumPy or MATLAB file, in row-major order.
struct Array {
  Shape shape;
  std::vector<float> values{};
  /// The elements of a text array, or of a numeric vector spelled exactly, since those serve as ids and labels.
  Strings texts{};
  /// Why a member of a file could not be read. That is an error only for those who ask for it.
  std::string problem{};

  /// The first axis by all the others.
  Features matrix() const;

  /// Axis i of the result is axis order[i] of this one.
  Array permuted(const Indices& order) const;

  /// Sets the elements from `count` numbers in the order of `shape`.
  void set_numbers(std::size_t count, const std::function<double(std::size_t)>& number_at);

  /// The array whose elements, in column-major order, are this one's as they stand.
  Array from_column_major() const;
};

/// Refuses a sparse matrix, of which `stored` values are given, that is too large or too empty to be held whole.
void check_dense_size(std::string_view name, double values, std::size_t stored);

using NamedArrays = std::map<std::string, Array>;

/// The arrays of a .npy, .npz or .mat file. Python objects are never loaded, since that would run code. The fields
/// of a MATLAB struct are named `struct.field`, and a SciPy sparse matrix is named `features`.
NamedArrays read_arrays(const fs::path& path);
NamedArrays read_matlab(const fs::path& path);
NamedArrays read_npz(const fs::path& path);
Array parse_npy(std::string_view bytes);

/// The array or field with the first of these names, in any case; or null. It is an error if that one could not be
/// read, or if several structs have such a field.
const Array* find_array(const NamedArrays& arrays, std::initializer_list<std::string_view> names);

std::string npy_bytes(const Features& matrix);
std::string npy_bytes(const Strings& texts);

/// Each a name without extension, and the bytes of a .npy file.
using NpzMembers = std::vector<std::pair<std::string, std::string>>;

void write_npz(const fs::path& path, const NpzMembers& members);

}  // namespace lupi
