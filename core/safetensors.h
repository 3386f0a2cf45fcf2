#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "core/error.h"
#include "core/files.h"

namespace lupi {

using Shape = std::vector<std::int64_t>;
using Metadata = std::map<std::string, std::string>;

/// A tensor to write. `type` is the format's name for it: F32, F64, U8, U64.
struct TensorBytes {
  std::string name;
  std::string type;
  Shape shape;
  std::string_view bytes;
};

template <class Scalar>
std::string type_name() {
  return sizeof(Scalar) == 4 ? "F32" : "F64";
}

/// Refers to a row-major Eigen matrix of floats or doubles, which must outlive the result.
template <class Dense>
TensorBytes matrix_bytes(std::string name, const Dense& matrix) {
  return {std::move(name),
          type_name<typename Dense::Scalar>(),
          {matrix.rows(), matrix.cols()},
          bytes_of(matrix.data(), matrix.size())};
}

/// One of lupi's own kinds of safetensors file.
struct StoredFormat {
  std::string_view name;
  int version = 1;
  /// A tensor that the file's checksum leaves out, because its rows carry their own.
  std::string_view unchecked_tensor{};
};

std::string encode_safetensors(const std::vector<TensorBytes>& tensors, const Metadata& metadata = {});

/// Also records the format's name and version, and a checksum of the metadata and tensors.
std::string encode_safetensors(const std::vector<TensorBytes>& tensors, Metadata metadata,
                               const StoredFormat& format);

/// Reads the header at once and tensors on demand.
class SafetensorsFile {
 public:
  struct Entry {
    std::string type;
    Shape shape;
    std::uint64_t offset = 0;  ///< From the start of the file.
    std::uint64_t size = 0;
  };

  explicit SafetensorsFile(const fs::path& path);

  /// Also refuses another kind of file, a newer version and a wrong checksum.
  SafetensorsFile(const fs::path& path, const StoredFormat& format);

  const InputFile& file() const { return file_; }
  const std::map<std::string, Entry>& entries() const { return entries_; }
  const Entry& entry(const std::string& name) const;
  bool has_metadata(const std::string& key) const { return metadata_.contains(key); }
  const std::string& metadata(const std::string& key) const;
  std::string bytes(const std::string& name) const;

  /// A tensor of two axes, as an Eigen matrix of its own scalar type.
  template <class Dense>
  Dense matrix(const std::string& name) const {
    const Entry& found = entry(name);
    if (found.shape.size() != 2 || found.type != type_name<typename Dense::Scalar>() ||
        (Dense::RowsAtCompileTime == 1 && found.shape[0] != 1)) {
      fail("{} is damaged: '{}' is not the matrix that it should be", file_.path().string(), name);
    }
    Dense result(found.shape[0], found.shape[1]);
    file_.read(found.offset, std::span(reinterpret_cast<char*>(result.data()), found.size));
    return result;
  }

  template <class T>
  std::vector<T> values(const std::string& name) const {
    const Entry& found = entry(name);
    std::vector<T> result(found.size / sizeof(T));
    file_.read(found.offset, std::span(reinterpret_cast<char*>(result.data()), result.size() * sizeof(T)));
    return result;
  }

 private:
  InputFile file_;
  std::map<std::string, Entry> entries_;
  Metadata metadata_;
};

}  // namespace lupi
