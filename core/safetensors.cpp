// A safetensors file is the length of its header in eight bytes, that header as JSON, and then the tensors' bytes.

#include "core/safetensors.h"

#include <bit>

#include "core/digest.h"
#include "core/json.h"
#include "core/text.h"

namespace lupi {
namespace {

static_assert(std::endian::native == std::endian::little, "the stored formats are little-endian");

constexpr std::uint64_t kMaxHeader = 16U << 20U;

/// The header is padded to a multiple of this, so that a reader can map the tensors as they lie.
constexpr std::size_t kHeaderAlignment = 8;

Digest tensor_digest(const std::string& type, const Shape& shape, std::string_view bytes) {
  return Hasher().add(type).add(shape).add(bytes).digest();
}

std::string checksum_of(const Metadata& metadata, const std::map<std::string, Digest>& tensors) {
  Hasher hasher;
  for (const auto& [key, value] : metadata) {
    if (key != "checksum") hasher.add(key).add(value);
  }
  for (const auto& [name, digest] : tensors) hasher.add(name).add(digest);
  return hasher.digest().hex();
}

/// Type names give their width in bits, as F32 and F8_E4M3 do. BOOL has none, and takes a byte.
double bytes_per_element(const std::string& type) {
  const std::size_t digit = type.find_first_of("0123456789");
  if (digit == std::string::npos) return 1;
  const std::string bits = split(type.substr(digit), '_')[0];
  return to_number(bits).value_or(0) / 8;
}

/// Whether the entry's size is what its type and shape say. The product is a double, so that it cannot overflow.
bool size_matches(const SafetensorsFile::Entry& entry) {
  double bytes = bytes_per_element(entry.type);
  for (const std::int64_t extent : entry.shape) {
    if (extent < 0) return false;
    bytes *= static_cast<double>(extent);
  }
  return bytes == static_cast<double>(entry.size);
}

/// The header counts its offsets from `data_start`.
SafetensorsFile::Entry parse_tensor_entry(const std::string& name, const Json& described, const InputFile& file,
                                          std::uint64_t data_start) {
  const auto [begin, end] = described.at("data_offsets").get<std::pair<std::uint64_t, std::uint64_t>>();
  if (begin > end || end > file.size() - data_start) fail("{} is truncated", file.path().string());

  SafetensorsFile::Entry entry{.type = described.at("dtype").get<std::string>(),
                               .shape = described.at("shape").get<Shape>(),
                               .offset = data_start + begin,
                               .size = end - begin};
  if (!size_matches(entry)) fail("{} is damaged: tensor '{}' has the wrong size", file.path().string(), name);
  return entry;
}

}  // namespace

std::string encode_safetensors(const std::vector<TensorBytes>& tensors, const Metadata& metadata) {
  Json header = {{"__metadata__", metadata}};
  std::uint64_t offset = 0;
  for (const TensorBytes& tensor : tensors) {
    const std::uint64_t end = offset + tensor.bytes.size();
    header[tensor.name] = {{"dtype", tensor.type}, {"shape", tensor.shape}, {"data_offsets", {offset, end}}};
    offset = end;
  }

  std::string text = dump_json(header);
  text.resize((text.size() + kHeaderAlignment - 1) / kHeaderAlignment * kHeaderAlignment, ' ');
  const std::uint64_t length = text.size();

  std::string bytes(bytes_of(&length, 1));
  bytes.reserve(sizeof length + length + offset);
  bytes += text;
  for (const TensorBytes& tensor : tensors) bytes += tensor.bytes;
  return bytes;
}

std::string encode_safetensors(const std::vector<TensorBytes>& tensors, Metadata metadata,
                               const StoredFormat& format) {
  // The checksum covers the metadata as it will read back.
  metadata = Json::parse(dump_json(metadata)).get<Metadata>();
  metadata["format"] = format.name;
  metadata["version"] = std::to_string(format.version);

  std::map<std::string, Digest> digests;
  for (const TensorBytes& tensor : tensors) {
    digests[tensor.name] =
        tensor_digest(tensor.type, tensor.shape, tensor.name == format.unchecked_tensor ? "" : tensor.bytes);
  }

  const std::string checksum = checksum_of(metadata, digests);
  metadata["checksum"] = checksum;
  return encode_safetensors(tensors, metadata);
}

SafetensorsFile::SafetensorsFile(const fs::path& path) : file_(path) {
  std::uint64_t length = 0;
  file_.read(0, std::span(reinterpret_cast<char*>(&length), sizeof length));
  if (length > kMaxHeader) fail("{} is not a safetensors file, or its header is over 16 MB", path.string());
  const Json header = parse_json(file_.read(sizeof length, length), path.string());

  const std::uint64_t data_start = sizeof length + length;
  try {
    for (const auto& [name, value] : header.items()) {
      if (name == "__metadata__") {
        metadata_ = value.get<Metadata>();
      } else {
        entries_[name] = parse_tensor_entry(name, value, file_, data_start);
      }
    }
  } catch (const Json::exception&) {
    fail("{} is damaged: its header is not a safetensors header", path.string());
  }
}

SafetensorsFile::SafetensorsFile(const fs::path& path, const StoredFormat& format) : SafetensorsFile(path) {
  if (metadata_["format"] != format.name) fail("{} is not a {} file", path.string(), format.name);
  if (to_number(metadata("version")) > format.version) {
    fail("{} is {} version {}, and this lupi reads up to version {}; upgrade lupi", path.string(), format.name,
         metadata("version"), format.version);
  }

  std::map<std::string, Digest> digests;
  for (const auto& [name, entry] : entries_) {
    digests[name] = tensor_digest(entry.type, entry.shape, name == format.unchecked_tensor ? "" : bytes(name));
  }
  if (checksum_of(metadata_, digests) != metadata("checksum")) {
    fail("{} is damaged: its checksum is wrong", path.string());
  }
}

const SafetensorsFile::Entry& SafetensorsFile::entry(const std::string& name) const {
  const auto found = entries_.find(name);
  if (found == entries_.end()) fail("{} has no tensor '{}'", file_.path().string(), name);
  return found->second;
}

const std::string& SafetensorsFile::metadata(const std::string& key) const {
  const auto found = metadata_.find(key);
  if (found == metadata_.end()) fail("{} is damaged: its header lacks '{}'", file_.path().string(), key);
  return found->second;
}

std::string SafetensorsFile::bytes(const std::string& name) const {
  const Entry& found = entry(name);
  return file_.read(found.offset, found.size);
}

}  // namespace lupi
