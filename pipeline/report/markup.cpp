#include "pipeline/report/markup.h"

#include <fmt/format.h>

#include <boost/beast/core/detail/base64.hpp>
#include <map>

namespace lupi {
namespace {

/// Replaces the listed characters, and control characters by a space.
std::string escaped(std::string_view text, const std::map<char, std::string_view>& replacements) {
  std::string result;
  for (const char c : text) {
    const auto found = replacements.find(c);
    if (found != replacements.end()) {
      result += found->second;
    } else {
      result += static_cast<unsigned char>(c) < ' ' ? ' ' : c;
    }
  }
  return result;
}

Strings escaped_row(Strings row, const std::map<char, std::string_view>& replacements) {
  for (std::string& cell : row) cell = escaped(cell, replacements);
  return row;
}

}  // namespace

std::string escape_xml(std::string_view text) {
  return escaped(text, {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}});
}

std::string markdown_table(const std::vector<Strings>& rows) {
  std::string text;
  for (const Strings& row : rows) {
    const Strings cells = escaped_row(row, {{'\\', "\\\\"},
                                            {'|', "\\|"},
                                            {'*', "\\*"},
                                            {'_', "\\_"},
                                            {'`', "\\`"},
                                            {'[', "\\["},
                                            {'$', "\\$"},
                                            {'~', "\\~"},
                                            {'<', "&lt;"},
                                            {'>', "&gt;"},
                                            {'&', "&amp;"}});
    text += fmt::format("| {} |\n", join(cells, " | "));
    if (&row == rows.data()) text += fmt::format("|---|{}\n", join(Strings(row.size() - 1, "--:|"), ""));
  }
  return text;
}

std::string latex_table(const std::vector<Strings>& rows) {
  std::string text = fmt::format("\\begin{{tabular}}{{l{}}}\n\\hline\n", std::string(rows[0].size() - 1, 'r'));
  for (const Strings& row : rows) {
    // Braces keep a leading [ or * from being read as an argument of the line break before it.
    const Strings cells = escaped_row(row, {{'\\', "\\textbackslash{}"},
                                            {'{', "\\{"},
                                            {'}', "\\}"},
                                            {'$', "\\$"},
                                            {'&', "\\&"},
                                            {'#', "\\#"},
                                            {'%', "\\%"},
                                            {'_', "\\_"},
                                            {'^', "\\textasciicircum{}"},
                                            {'~', "\\textasciitilde{}"},
                                            {'<', "\\textless{}"},
                                            {'>', "\\textgreater{}"},
                                            {'|', "\\textbar{}"},
                                            {'[', "{[}"},
                                            {'*', "{*}"}});
    text += fmt::format("{} \\\\\n{}", join(cells, " & "), &row == rows.data() ? "\\hline\n" : "");
  }
  return text + "\\hline\n\\end{tabular}\n";
}

std::string jpeg_uri(const std::string& bytes) {
  namespace base64 = boost::beast::detail::base64;
  std::string text(base64::encoded_size(bytes.size()), '\0');
  base64::encode(text.data(), bytes.data(), bytes.size());
  return "data:image/jpeg;base64," + text;
}

}  // namespace lupi
