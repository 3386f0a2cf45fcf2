#include <zip.h>

#include <boost/locale/encoding_utf.hpp>
#include <boost/regex.hpp>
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

}  // namespace

Array parse_npy(std::string_view bytes) {
  if (bytes.size() < 12 || !bytes.starts_with(kNpyMagic)) fail("not a NumPy array");
  const std::size_t start = bytes[6] == 1 ? 10 : 12;
  const auto length =
      static_cast<std::size_t>((start == 10 ? load_number<std::uint16_t> : load_number<std::uint32_t>)(&bytes[8]));
  if (length > 4096 || start + length > bytes.size()) fail("the array's header is truncated, or over 4 kB");
  const std::string header(bytes.substr(start, length));
  bytes.remove_prefix(start + length);

  static const boost::regex descr(R"('descr':\s*'([<>|=])([A-Za-z])(\d{0,6})')");
  static const boost::regex extents(R"('shape':\s*\(([\d,\s]*)\))");
  boost::smatch type;
  boost::smatch shape;
  if (!boost::regex_search(header, type, descr) || !boost::regex_search(header, shape, extents)) {
    fail("the array has named fields, or its header is damaged");
  }
  if (type[2] == "O")
    fail("the array holds pickled Python objects, which are never loaded; save it with .astype(str)");
  if (type[1] == ">") fail("the array is big-endian; save it with .astype(float)");
  const auto width = static_cast<std::size_t>(to_number(type.str(3)).value_or(0)) * (type[2] == "U" ? 4 : 1);

  Array array;
  double total = 1;
  for (const std::string& extent : split(shape.str(1), ',')) {
    if (const auto value = to_number(trim(extent))) {
      array.shape.push_back(static_cast<std::int64_t>(std::min(*value, 1e12)));
      total *= std::min(*value, 1e12);
    }
  }
  if (array.shape.size() > 8 || width == 0) fail("the array's header is damaged");
  if (total * static_cast<double>(width) > static_cast<double>(bytes.size())) fail("the array is truncated");
  const auto count = static_cast<std::size_t>(total);
  if (count == 0) return {{0}};
  if (type[2] == "U" || type[2] == "S") {
    for (std::size_t i = 0; i < count; ++i)
      array.texts.push_back(element_text(bytes.substr(i * width, width), type[2] == "U"));
    return array;
  }
  array.set_numbers(count, [&, load = number_loader(type.str(2) + type.str(3))](std::size_t i) {
    return load(&bytes[i * width]);
  });
  return header.find("'fortran_order': True") == std::string::npos ? array : array.from_column_major();
}

NamedArrays read_npz(const fs::path& path) {
  const ZipFile archive(path, "a .npz archive");
  NamedArrays arrays;
  for (const std::string& name : archive.names()) {
    if (extension_of(name) == ".npy") arrays[fs::path(name).stem().string()] = parse_npy(archive.read(name));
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

void write_npz(const fs::path& path, const std::vector<std::pair<std::string, std::string>>& members) {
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
