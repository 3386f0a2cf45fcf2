#include "extract/geometry/table_head.h"

namespace lupi {

bool starts_as_table(const FileHead& head, const std::function<bool(const Csv&)>& test) {
  constexpr std::size_t kLines = 40;  // Enough to get past any title, and to see a few rows.
  std::string_view text = head.bytes;
  if (text.starts_with("\xEF\xBB\xBF")) text.remove_prefix(3);
  std::vector<std::string_view> lines = lines_of(text);
  const bool cut_short = head.bytes.size() < InputFile(head.path).size();
  if (cut_short && lines.size() > 1) lines.pop_back();
  lines.resize(std::min(lines.size(), kLines));

  std::string start = join({lines.begin(), lines.end()}, "\n");
  std::erase(start, '\0');  // The Latin letters of UTF-16 then read as well.
  if (start.starts_with("\xFF\xFE") || start.starts_with("\xFE\xFF")) start.erase(0, 2);
  try {
    return test(Csv(std::move(start), head.path.string()));
  } catch (const Error&) {
    return false;
  }
}

}  // namespace lupi
