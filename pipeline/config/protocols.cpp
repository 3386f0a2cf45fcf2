#include "pipeline/config/protocols.h"

#include "pipeline/config/experiment_file.h"

namespace lupi {

std::string Protocol::summary() const { return std::string(trim(lines_of(toml)[0].substr(1))); }

Request Protocol::request() const { return parse_experiment_file(toml, std::string(name), "/"); }

const std::vector<Protocol>& protocols() {
  static const std::vector<Protocol> all{
#include "protocol_texts.inc"
  };
  return all;
}

}  // namespace lupi
