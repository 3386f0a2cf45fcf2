#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace lupi {

struct PlyHeader {
  struct Property {
    std::string name;
    std::size_t bytes = 0;  ///< In a binary file; of a list, those of its length.
    bool list = false;
  };
  struct Element {
    std::string name;
    std::size_t count = 0;
    std::vector<Property> properties{};

    /// Of one, with its lists empty.
    std::size_t least_bytes() const;
  };

  bool text = true;
  bool big_endian = false;
  std::vector<Element> elements{};
  std::size_t size = 0;  ///< Up to the data.
};

/// Throws if the file holds less than its header announces, since Assimp allocates whatever that is.
PlyHeader parse_ply_header(std::string_view bytes);

}  // namespace lupi
