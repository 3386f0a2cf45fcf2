#pragma once

// From the bytes of a file to the inputs of an item.

#include "pipeline/data/source.h"

namespace lupi {

/// Captions are typed in Notepad and Excel, so besides UTF-8 they may be in UTF-16, which starts with a byte-order
/// mark, or in Windows-1252. Returns UTF-8 without a mark. `name` is for errors.
std::string decode_captions(std::string_view bytes, const std::string& name);

/// Gathers the captions of a source's items, and counts what it has to cut.
class CaptionCollector {
 public:
  /// Gives the item an input for each line of the text that is not blank.
  void add(std::string_view text, Item& item);

  /// Removes the items that have no caption, and notes what was cut or removed.
  void finish(Source& source) const;

 private:
  std::size_t shortened_ = 0;
  std::size_t surplus_ = 0;
};

}  // namespace lupi
