#include "pipeline/report/html.h"

#include <algorithm>
#include <inja/inja.hpp>
#include <map>
#include <sstream>

namespace lupi {
namespace {

std::string_view template_text(const std::string& name) {
  static const std::map<std::string, std::string_view> texts{
#include "template_texts.inc"
  };
  return texts.at(name);
}

}  // namespace

std::string render_html(const std::string& name, const Json& data) {
  inja::Environment environment;
  environment.set_html_autoescape(true);
  environment.set_trim_blocks(true);
  environment.set_lstrip_blocks(true);
  environment.set_search_included_templates_in_files(false);
  environment.set_include_callback([&](const std::filesystem::path&, const std::string& included) {
    return environment.parse(template_text(included));
  });

  // inja would escape a value that this returned, so it writes to the page itself.
  std::ostringstream page;
  environment.add_void_callback("trusted", 1,
                                [&](const inja::Arguments& given) { page << given[0]->get<std::string>(); });
  environment.render_to(page, environment.parse(template_text(name)), data);

  // File names can hold control characters, which HTML does not allow.
  std::string html = page.str();
  std::ranges::replace_if(html, [](unsigned char byte) { return byte < ' ' && byte != '\n'; }, ' ');
  return html;
}

}  // namespace lupi
