#include "core/safetensors.h"

#include "tests/support.h"

namespace lupi {

TEST_CASE("a stored file round-trips, and no damaged one is accepted") {
  Random random(0);
  const Matrix matrix = normal_matrix(3, 2, random);
  const StoredFormat format{"example", 2};
  const std::string bytes = encode_safetensors({matrix_bytes("m", matrix)}, {{"note", "é"}}, format);
  const auto open = [](const std::string& content, const StoredFormat& as) {
    const MemoryFile memory(content);
    const SafetensorsFile file(memory.path(), as);
    return std::pair(file.matrix<Matrix>("m"), file.metadata("note"));
  };
  CHECK(open(bytes, format) == std::pair(matrix, std::string("é")));
  CHECK_THROWS_WITH(open(bytes, {"example", 1}), ContainsSubstring("is example version 2"));
  CHECK_THROWS_WITH(open(bytes, {"other", 2}), ContainsSubstring("other file"));
  for (std::size_t at = 0; at < bytes.size(); ++at) {
    CAPTURE(at);
    std::string flipped = bytes;
    flipped[at] = static_cast<char>(flipped[at] ^ 1);
    CHECK_THROWS_AS(open(bytes.substr(0, at), format), Error);
    CHECK_THROWS_AS(open(flipped, format), Error);
  }
}

}  // namespace lupi
