#include <zip.h>

#include <boost/locale/encoding_utf.hpp>
#include <boost/regex.hpp>
#include <climits>
#include <cstring>

#include "core/error.h"
#include "extract/tables/array.h"
#include "models/zip_file.h"

namespace lupi {
namespace {

constexpr std::string_view kNpyMagic = "\x93NUMPY";

template <class T>
double load_number(const char* from) {
  T value{};
  std::memcpy(&value, from, sizeof value);
  return static_cast<double>(value);
}

double (*number_loader(const std::string& type))(const char*) {
  static const std::map<std::string, double (*)(const char*)> loaders{
      {"f2", load_number<Eigen::half>},   {"f4", load_number<float>},         {"f8", load_number<double>},
      {"i1", load_number<std::int8_t>},   {"i2", load_number<std::int16_t>},  {"i4", load_number<std::int32_t>},
      {"i8", load_number<std::int64_t>},  {"u1", load_number<std::uint8_t>},  {"u2", load_number<std::uint16_t>},
      {"u4", load_number<std::uint32_t>}, {"u8", load_number<std::uint64_t>}, {"b1", load_number<std::uint8_t>}};
  const auto found = loaders.find(type);
  if (found == loaders.end()) fail("arrays of type {} are not supported", type);
  return found->second;
}

std::string element_text(std::string_view bytes, bool wide) {
  if (!wide) return std::string(bytes.substr(0, bytes.find('\0')));
  std::u32string points(bytes.size() / 4, 0);
  std::memcpy(points.data(), bytes.data(), bytes.size());
  return boost::locale::conv::utf_to_utf<char>(points.substr(0, points.find(U'\0')));
}

std::string npy_file(std::string_view type, std::string_view shape, std::string_view data) {
  std::string header = fmt::format("{{'descr': '{}', 'fortran_order': False, 'shape': ({}), }}", type, shape);
  header.resize((header.size() + 11 + 63) / 64 * 64 - 11, ' ');
  const auto length = static_cast<std::uint16_t>(header.size() + 1);
  return fmt::format("{}\1{}{}{}\n{}", kNpyMagic, '\0', bytes_of(&length, 1), header, data);
}

using Archive = std::unique_ptr<zip_t, decltype(&zip_discard)>;

/// The elements of a .npy file, in the bytes that it was given.
class NpyElements {
 public:
  explicit NpyElements(std::string_view bytes) {
    constexpr std::size_t kLongestHeader = 4096;
    if (bytes.size() < 12 || !bytes.starts_with(kNpyMagic)) fail("not a NumPy array");
    const std::size_t start = bytes[6] == 1 ? 10 : 12;
    const auto length = static_cast<std::size_t>(
        (start == 10 ? load_number<std::uint16_t> : load_number<std::uint32_t>)(&bytes[8]));
    if (length > kLongestHeader || start + length > bytes.size())
      fail("the array's header is truncated, or over 4 kB");

    data_ = bytes.substr(start + length);
    const std::string header(bytes.substr(start, length));
    read_type(header);
    read_shape(header);
    by_column_ = header.find("'fortran_order': True") != std::string::npos;
  }

  std::size_t size() const { return count_; }

  double number(std::size_t i) const {
    if (load_ == nullptr) fail("the array holds text in place of numbers");
    return big_endian_ ? load_(little_endian(i).data()) : load_(&data_[i * width_]);
  }

  Array array() const {
    if (count_ == 0) return {.shape = {0}};
    Array array{.shape = shape_};
    if (load_ == nullptr) {
      for (std::size_t i = 0; i < count_; ++i)
        array.texts.push_back(element_text(little_endian(i), type_[0] == 'U'));
      return array;
    }

    array.set_numbers(count_, [&](std::size_t i) { return number(i); });
    // A double cannot hold every 64-bit id.
    for (std::size_t i = 0; i < array.texts.size() && (type_ == "i8" || type_ == "u8"); ++i) {
      std::uint64_t bits = 0;
      std::memcpy(&bits, little_endian(i).data(), sizeof bits);
      array.texts[i] = type_ == "u8" ? std::to_string(bits) : std::to_string(static_cast<std::int64_t>(bits));
    }
    if (by_column_) return array.from_column_major();
    return array;
  }

 private:
  void read_type(const std::string& header) {
    static const boost::regex descr(R"('descr':\s*u?'([<>|=])([A-Za-z])(\d{0,6})')");
    boost::smatch type;
    if (!boost::regex_search(header, type, descr))
      fail("the array has named fields or dates, or its header is damaged");
    if (type[2] == "O")
      fail("the array holds pickled Python objects, which are never loaded; save it with .astype(str)");

    type_ = type.str(2) + type.str(3);
    big_endian_ = type[1] == ">";
    width_ = static_cast<std::size_t>(to_number(type.str(3)).value_or(0)) * (type[2] == "U" ? sizeof(char32_t) : 1);
    if (type[2] != "U" && type[2] != "S") load_ = number_loader(type_);
  }

  void read_shape(const std::string& header) {
    constexpr double kLongestAxis = 1e12;
    constexpr std::size_t kMostAxes = 8;
    static const boost::regex extents(R"('shape':\s*\(([\dL,\s]*)\))");
    boost::smatch shape;
    if (!boost::regex_search(header, shape, extents)) fail("the array's header is damaged");

    double total = 1;
    for (std::string& extent : split(shape.str(1), ',')) {
      std::erase(extent, 'L');  // Python 2 writes 40L.
      if (const auto value = to_number(trim(extent))) {
        shape_.push_back(static_cast<std::int64_t>(std::min(*value, kLongestAxis)));
        total *= std::min(*value, kLongestAxis);
      }
    }
    if (shape_.size() > kMostAxes || width_ == 0) fail("the array's header is damaged");
    if (total * static_cast<double>(width_) > static_cast<double>(data_.size())) fail("the array is truncated");
    count_ = static_cast<std::size_t>(total);
  }

  std::string little_endian(std::size_t i) const {
    std::string bytes(data_.substr(i * width_, width_));
    const auto unit = static_cast<std::ptrdiff_t>(type_[0] == 'U' ? sizeof(char32_t) : width_);
    if (!big_endian_ || type_[0] == 'S') return bytes;
    for (auto at = bytes.begin(); at != bytes.end(); at += unit) std::reverse(at, at + unit);
    return bytes;
  }

  std::string_view data_;
  std::string type_;
  Shape shape_;
  std::size_t width_ = 0;
  std::size_t count_ = 0;
  bool big_endian_ = false;
  bool by_column_ = false;
  double (*load_)(const char*) = nullptr;  ///< Null for text.
};

/// A member of a sparse matrix that holds positions, each of them at most `most`.
std::vector<std::size_t> sparse_positions(const ZipFile& archive, const std::string& name, std::size_t most) {
  const std::string bytes = archive.read(name + ".npy");
  const NpyElements elements(bytes);
  std::vector<std::size_t> positions(elements.size());
  for (std::size_t i = 0; i < positions.size(); ++i) {
    const double position = elements.number(i);
    if (std::isnan(position) || position < 0 || position > static_cast<double>(most))
      fail("the sparse matrix is damaged, or too large");
    positions[i] = static_cast<std::size_t>(position);
  }
  return positions;
}

/// For each value of a compressed matrix, its row (CSR) or its column (CSC).
std::vector<std::size_t> expand_pointers(const std::vector<std::size_t>& starts) {
  if (!std::ranges::is_sorted(starts)) fail("the sparse matrix is damaged");
  std::vector<std::size_t> lines;
  for (std::size_t line = 0; line + 1 < starts.size(); ++line) lines.resize(starts[line + 1], line);
  return lines;
}

/// What scipy.sparse.save_npz writes.
Array read_scipy_sparse(const ZipFile& archive) {
  const bool has_format = contains(archive.names(), "format.npy");
  const std::string format = has_format ? join(parse_npy(archive.read("format.npy")).texts) : "csr";
  const std::vector<std::size_t> shape = sparse_positions(archive, "shape", INT_MAX);
  if (!contains(std::array{"csr", "csc", "coo"}, format) || shape.size() != 2)
    fail("this kind of sparse matrix, {:.10}, is not read; save it after .tocsr()", format);

  const std::string bytes = archive.read("data.npy");
  const NpyElements values(bytes);
  check_dense_size("the matrix", static_cast<double>(shape[0]) * static_cast<double>(shape[1]), values.size());
  std::vector<std::size_t> rows = format == "coo"
                                      ? sparse_positions(archive, "row", INT_MAX)
                                      : expand_pointers(sparse_positions(archive, "indptr", values.size()));
  std::vector<std::size_t> columns = sparse_positions(archive, format == "coo" ? "col" : "indices", INT_MAX);
  if (format == "csc") std::swap(rows, columns);
  if (rows.size() != values.size() || columns.size() != values.size()) fail("the sparse matrix is damaged");

  Array array{.shape = Shape(shape.begin(), shape.end()), .values = std::vector<float>(shape[0] * shape[1])};
  for (std::size_t i = 0; i < values.size(); ++i) {
    if (rows[i] >= shape[0] || columns[i] >= shape[1]) fail("the sparse matrix is damaged");
    array.values[rows[i] * shape[1] + columns[i]] += static_cast<float>(values.number(i));
  }
  return array;
}

}  // namespace

Array parse_npy(std::string_view bytes) { return NpyElements(bytes).array(); }

NamedArrays read_npz(const fs::path& path) {
  constexpr std::array kSparseMembers{"data", "shape", "format", "indices", "indptr", "row", "col", "_is_array"};
  const ZipFile archive(path, "a .npz archive");
  const auto has = [&](const char* name) { return contains(archive.names(), name); };
  const bool sparse = has("data.npy") && has("shape.npy") && (has("format.npy") || has("indptr.npy"));

  NamedArrays arrays;
  if (sparse) arrays["features"] = read_scipy_sparse(archive);
  for (const std::string& member : archive.names()) {
    const std::string name = fs::path(member).stem().string();
    if (extension_of(member) != ".npy" || (sparse && contains(kSparseMembers, name))) continue;
    const std::string bytes = archive.read(member);
    try {
      arrays[name] = parse_npy(bytes);
    } catch (const Error& error) {
      arrays[name].problem = fmt::format("'{}': {}", name, error.what());
    }
  }
  return arrays;
}

std::string npy_bytes(const Features& matrix) {
  return npy_file("<f4", fmt::format("{}, {}", matrix.rows(), matrix.cols()),
                  bytes_of(matrix.data(), matrix.size()));
}

std::string npy_bytes(const Strings& texts) {
  std::size_t width = 1;
  for (const std::string& text : texts) width = std::max(width, text.size());
  std::u32string points;
  for (const std::string& text : texts) {
    const std::size_t end = points.size() + width;
    points += boost::locale::conv::utf_to_utf<char32_t>(text);
    points.resize(end);
  }
  return npy_file(fmt::format("<U{}", width), fmt::format("{},", texts.size()),
                  bytes_of(points.data(), points.size()));
}

void write_npz(const fs::path& path, const NpzMembers& members) {
  if (path.has_parent_path()) fs::create_directories(path.parent_path());
  Archive archive(zip_open(path.c_str(), ZIP_CREATE | ZIP_TRUNCATE, nullptr), zip_discard);
  if (!archive) fail("cannot write {}", path.string());
  for (const auto& [name, bytes] : members) {
    zip_source_t* const source = zip_source_buffer(archive.get(), bytes.data(), bytes.size(), 0);
    zip_set_file_compression(archive.get(), zip_file_add(archive.get(), (name + ".npy").c_str(), source, 0),
                             ZIP_CM_STORE, 0);
  }
  if (zip_close(archive.get()) != 0) fail("cannot write {}: {}", path.string(), zip_strerror(archive.get()));
  std::ignore = archive.release();
}

}  // namespace lupi
