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
    result += found != replacements.end() ? std::string(found->second)
                                          : std::string(1, static_cast<unsigned char>(c) < ' ' ? ' ' : c);
  }
  return result;
}

Strings escaped_row(Strings row, const std::map<char, std::string_view>& replacements) {
  for (std::string& cell : row) cell = escaped(cell, replacements);
  return row;
}

}  // namespace

std::string escape_html(std::string_view text) {
  return escaped(text, {{'&', "&amp;"}, {'<', "&lt;"}, {'>', "&gt;"}, {'"', "&quot;"}, {'\'', "&#39;"}});
}

std::string html_table(const std::vector<Strings>& rows, bool numeric) {
  std::string html = fmt::format(R"(<div class="scroll"><table{}>)", numeric ? R"( class="numeric")" : "");
  for (const Strings& row : rows) {
    html += "<tr>";
    for (const std::string& cell : row)
      html += fmt::format("<{0}>{1}</{0}>", &row == rows.data() ? "th" : "td", escape_html(cell));
    html += "</tr>\n";
  }
  return html + "</table></div>\n";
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
