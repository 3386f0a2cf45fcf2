#pragma once

#include "core/digest.h"
#include "extract/tables/feature_table.h"

namespace lupi {

/// One line of JSON. `content` is the digest of everything else that the export holds.
std::string encode_export_record(const ExportRecord& record, const Digest& content);

/// Nothing unless `text` is a record of this very content.
std::optional<ExportRecord> decode_export_record(std::string_view text, const Digest& content);

}  // namespace lupi
