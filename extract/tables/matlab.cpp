#include <matio.h>

#include <boost/locale/encoding_utf.hpp>

#include "core/error.h"
#include "extract/tables/array.h"

namespace lupi {
namespace {

using Variable = std::unique_ptr<matvar_t, decltype(&Mat_VarFree)>;

template <class T>
double element(const void* data, std::size_t i) {
  return static_cast<double>(static_cast<const T*>(data)[i]);
}

double matlab_number(matio_types type, const void* data, std::size_t i) {
  switch (type) {
    case MAT_T_DOUBLE:
      return element<double>(data, i);
    case MAT_T_SINGLE:
      return element<float>(data, i);
    case MAT_T_INT8:
      return element<std::int8_t>(data, i);
    case MAT_T_INT16:
      return element<std::int16_t>(data, i);
    case MAT_T_INT32:
      return element<std::int32_t>(data, i);
    case MAT_T_INT64:
      return element<std::int64_t>(data, i);
    case MAT_T_UINT8:
    case MAT_T_UTF8:
      return element<std::uint8_t>(data, i);
    case MAT_T_UINT16:
    case MAT_T_UTF16:
      return element<std::uint16_t>(data, i);
    case MAT_T_UINT32:
      return element<std::uint32_t>(data, i);
    case MAT_T_UINT64:
      return element<std::uint64_t>(data, i);
    default:
      fail("a variable has a type that is not supported");
  }
}

double element_count(const matvar_t& variable) {
  double count = 1;
  for (const std::size_t extent : std::span(variable.dims, variable.rank)) count *= static_cast<double>(extent);
  return count;
}

/// The rows of a character matrix, which is stored by column.
Strings character_rows(const matvar_t& variable) {
  if (variable.data == nullptr || variable.rank != 2 || variable.dims[0] == 0) return {""};
  std::u16string all;
  if (variable.data_type == MAT_T_UTF8) {
    all = boost::locale::conv::utf_to_utf<char16_t>(
        std::string(static_cast<const char*>(variable.data), variable.nbytes));
  } else {
    for (std::size_t i = 0; i < variable.nbytes / variable.data_size; ++i) {
      all += static_cast<char16_t>(matlab_number(variable.data_type, variable.data, i));
    }
  }
  Strings rows;
  for (std::size_t row = 0; row < variable.dims[0]; ++row) {
    std::u16string text;
    for (std::size_t i = row; i < all.size(); i += variable.dims[0]) text += all[i];
    rows.emplace_back(trim(boost::locale::conv::utf_to_utf<char>(text.substr(0, text.find(u'\0')))));
  }
  return rows;
}

void fill_sparse(const matvar_t& variable, const std::string& name, Array& array) {
  const auto& sparse = *static_cast<const mat_sparse_t*>(variable.data);
  check_dense_size(name, element_count(variable), sparse.ndata);
  array.values.assign(static_cast<std::size_t>(element_count(variable)), 0);
  for (std::size_t column = 0; column + 1 < sparse.njc && column < variable.dims[1]; ++column) {
    for (std::size_t i = sparse.jc[column]; i < std::min({sparse.jc[column + 1], sparse.ndata, sparse.nir}); ++i) {
      if (sparse.ir[i] >= variable.dims[0]) fail("a sparse matrix is damaged");
      array.values[sparse.ir[i] * variable.dims[1] + column] =
          static_cast<float>(matlab_number(variable.data_type, sparse.data, i));
    }
  }
}

bool is_numeric_class(const matvar_t& variable) {
  return variable.class_type >= MAT_C_DOUBLE && variable.class_type <= MAT_C_UINT64;
}

Array numeric_array(const matvar_t& variable) {
  const auto count = static_cast<std::size_t>(element_count(variable));
  Array array{.shape = Shape(variable.dims, variable.dims + variable.rank)};
  array.set_numbers(count, [&](std::size_t i) { return matlab_number(variable.data_type, variable.data, i); });

  // A double cannot hold every 64-bit id.
  for (std::size_t i = 0; i < array.texts.size(); ++i) {
    if (variable.data_type == MAT_T_INT64)
      array.texts[i] = std::to_string(static_cast<const std::int64_t*>(variable.data)[i]);
    if (variable.data_type == MAT_T_UINT64)
      array.texts[i] = std::to_string(static_cast<const std::uint64_t*>(variable.data)[i]);
  }
  return array.from_column_major();
}

/// The text or the one number in a cell; nothing if it holds more.
std::optional<std::string> cell_text(const matvar_t* cell) {
  if (cell == nullptr || cell->dims == nullptr || element_count(*cell) == 0) return "";
  if (cell->class_type == MAT_C_CHAR) return character_rows(*cell)[0];
  if (!is_numeric_class(*cell) || element_count(*cell) > 1 || cell->data == nullptr || cell->isComplex != 0)
    return std::nullopt;
  return numeric_array(*cell).texts[0];
}

Array unreadable_variable(const std::string& name, std::string_view what) {
  return {.shape = {}, .problem = fmt::format("'{}' {}; save it as a plain matrix, or with cellstr", name, what)};
}

Array to_array(matvar_t& variable, const std::string& name) {
  if (variable.data == nullptr || variable.isComplex != 0) return unreadable_variable(name, "is empty or complex");
  if (is_numeric_class(variable)) return numeric_array(variable);

  Array array{.shape = Shape(variable.dims, variable.dims + variable.rank)};
  if (variable.class_type == MAT_C_CHAR) {
    array.texts = character_rows(variable);
  } else if (variable.class_type == MAT_C_CELL) {
    for (int i = 0; i < element_count(variable); ++i) {
      std::optional<std::string> text = cell_text(Mat_VarGetCell(&variable, i));
      if (!text) return unreadable_variable(name, "has cells that hold more than a text or a number");
      array.texts.push_back(std::move(*text));
    }
  } else if (variable.class_type == MAT_C_SPARSE) {
    fill_sparse(variable, name, array);
  } else {
    return unreadable_variable(name, "is a nested struct, an array of structs or an object");
  }
  return array;
}

/// A variable by its name; or, for a single struct, its fields.
std::map<std::string, matvar_t*> members_of(matvar_t& variable) {
  if (variable.class_type != MAT_C_STRUCT || element_count(variable) != 1) return {{variable.name, &variable}};

  std::map<std::string, matvar_t*> fields;
  char* const* const names = Mat_VarGetStructFieldnames(&variable);
  for (unsigned i = 0; names != nullptr && variable.data != nullptr && i < Mat_VarGetNumberOfFields(&variable);
       ++i) {
    matvar_t* const field = Mat_VarGetStructFieldByIndex(&variable, i, 0);
    if (field != nullptr && field->dims != nullptr && names[i] != nullptr)
      fields[fmt::format("{}.{}", variable.name, names[i])] = field;
  }
  return fields;
}

}  // namespace

NamedArrays read_matlab(const fs::path& path) {
  const std::unique_ptr<mat_t, decltype(&Mat_Close)> file(Mat_Open(path.c_str(), MAT_ACC_RDONLY), Mat_Close);
  if (!file) fail("not a MATLAB file, or truncated");

  NamedArrays arrays;
  while (const Variable variable{Mat_VarReadNextInfo(file.get()), Mat_VarFree}) {
    if (variable->name == nullptr || *variable->name == '\0' || variable->dims == nullptr) continue;
    for (const auto& [name, member] : members_of(*variable)) {
      if (element_count(*member) * sizeof(float) > kMaxWholeFile) fail("{} is over the limit of 4 GB", name);
    }
    if (Mat_VarReadDataAll(file.get(), variable.get()) != 0) fail("{} is damaged or truncated", variable->name);
    for (const auto& [name, member] : members_of(*variable)) arrays[name] = to_array(*member, name);
  }
  return arrays;
}

}  // namespace lupi
