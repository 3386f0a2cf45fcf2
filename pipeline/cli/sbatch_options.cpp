#include "pipeline/cli/sbatch_options.h"

#include <array>
#include <cstring>

namespace lupi {
namespace {

/// The words of a line as sbatch reads those of an #SBATCH line: quotes and backslashes protect white space.
Strings quoted_words(std::string_view line) {
  Strings words;
  bool in_word = false;
  bool escaped = false;
  char quote = 0;
  for (const char c : line) {
    if (quote == 0 && !escaped && std::isspace(static_cast<unsigned char>(c)) != 0) {
      in_word = false;
      continue;
    }
    if (!in_word) words.emplace_back();
    in_word = true;

    if (escaped) {
      words.back() += c;
      escaped = false;
    } else if (c == '\\') {
      escaped = true;
    } else if (c == quote) {
      quote = 0;
    } else if (quote == 0 && (c == '"' || c == '\'')) {
      quote = c;
    } else {
      words.back() += c;
    }
  }
  if (quote != 0) fail<UsageError>("--sbatch has a quote that is not closed: {}", line);
  return words;
}

/// One option of sbatch, in any of the forms --name=VALUE, --name VALUE, -nVALUE and -n VALUE.
struct SbatchOption {
  std::string name;
  std::string value;
  Strings words;  ///< As it was written.
};

std::vector<SbatchOption> sbatch_options_in(const Strings& words) {
  std::vector<SbatchOption> options;
  for (const std::string& word : words) {
    if (!word.starts_with('-')) {
      if (options.empty() || !options.back().value.empty())
        fail<UsageError>("--sbatch holds '{}', which is neither an option nor an option's value", word);
      options.back().value = word;
      options.back().words.push_back(word);
      continue;
    }

    const bool is_long = word.starts_with("--");
    const std::size_t name_size = std::min(is_long ? word.find('=') : 2, word.size());
    const std::size_t value_start = is_long ? name_size + 1 : name_size;
    const std::string value = word.substr(std::min(value_start, word.size()));
    options.push_back({.name = word.substr(0, name_size), .value = value, .words = {word}});
  }
  return options;
}

/// The part of an --array from its % on.
std::string array_throttle(const std::string& array, int tasks) {
  const std::size_t percent = std::min(array.find('%'), array.size());
  const std::string range = array.substr(0, percent);
  if (!range.empty() && range != fmt::format("1-{}", tasks)) {
    fail<UsageError>(
        "--sbatch has --array={0}, but --slurm {1} makes the tasks 1-{1}; to run N at a time, give --array=1-{1}%N",
        array, tasks);
  }
  return array.substr(percent);
}

/// A list of resources, such as gpu:a100:1,scratch:10G or gres/gpu=1, without GPUs and shares of them.
std::string resources_without_gpus(const std::string& list) {
  Strings resources = split(list, ',');
  std::erase_if(resources, [](std::string_view resource) {
    if (resource.starts_with("gres/") || resource.starts_with("gres:"))
      resource.remove_prefix(std::strlen("gres/"));
    return resource.starts_with("gpu") || resource.starts_with("mps") || resource.starts_with("shard");
  });
  return join(resources, ",");
}

/// The words of an option, less what asks for a GPU.
Strings words_without_gpus(const SbatchOption& option) {
  if (option.name == "--gres" || option.name == "--tres-per-task") {
    const std::string rest = resources_without_gpus(option.value);
    return rest.empty() ? Strings() : Strings{option.name + "=" + rest};
  }
  // These are --gpus, --gpus-per-node, --gpu-bind, --mem-per-gpu and their like.
  const bool concerns_gpus = option.name.starts_with("--gpu") || option.name.ends_with("-per-gpu") ||
                             contains(std::array{"-G", "--gres-flags", "--tres-bind"}, option.name);
  return concerns_gpus ? Strings() : option.words;
}

}  // namespace

SbatchRequest sbatch_request(const SlurmOptions& slurm, bool with_gpus) {
  SbatchRequest request;
  for (const SbatchOption& option : sbatch_options_in(quoted_words(join(slurm.sbatch, " ")))) {
    if (option.name == "--array" || option.name == "-a") {
      request.throttle = array_throttle(option.value, slurm.tasks);
      continue;
    }
    if (option.name == "--quiet" || option.name == "-Q") continue;  // It would hide the job's id.

    if (with_gpus && option.name == "--cpus-per-gpu") request.sets_cpus = true;
    std::ranges::copy(with_gpus ? option.words : words_without_gpus(option), std::back_inserter(request.words));
  }
  return request;
}

}  // namespace lupi
