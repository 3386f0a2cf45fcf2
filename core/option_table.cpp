#include "core/option_table.h"

#include "core/error.h"

namespace lupi {
namespace {

template <class Number>
std::string spell_number(const std::optional<Number>& number) {
  return number ? fmt::to_string(static_cast<double>(*number)) : "";
}

/// `Member` is a `Number`, or an optional one.
template <class Number, class Member>
void bind_number(OptionTable& table, Member& member, Option option) {
  table.custom(
      std::move(option), [&member](const std::string& value) { member = static_cast<Number>(*to_number(value)); },
      [&member] { return spell_number<Number>(member); });
}

template <class Member>
void bind_text(OptionTable& table, Member& member, Option option) {
  table.custom(
      std::move(option), [&member](const std::string& value) { member = value; },
      [&member] { return std::string(member); });
}

Strings list_entries(const std::string& text) {
  Strings entries;
  for (const std::string& piece : split(text, ',')) {
    const std::string_view entry = trim(piece);
    if (!entry.empty() && !contains(entries, entry)) entries.emplace_back(entry);
  }
  return entries;
}

}  // namespace

void OptionTable::text(std::string& member, std::string name, std::string help) {
  bind_text(*this, member, Option::text(std::move(name), "", std::move(help)));
}

void OptionTable::path(std::filesystem::path& member, std::string name, std::string help) {
  bind_text(*this, member, Option::path(std::move(name), std::move(help)));
}

void OptionTable::list(Strings& member, std::string name, std::string help) {
  custom(
      Option::text(std::move(name), "", std::move(help)),
      [&member](const std::string& value) { member = list_entries(value); },
      [&member] { return join(member, ","); });
}

void OptionTable::flag(bool& member, std::string name, std::string help) {
  custom(
      Option::flag(std::move(name), std::move(help)),
      [&member](const std::string& value) { member = value == "true"; },
      [&member] { return fmt::to_string(member); });
}

void OptionTable::integer(int& member, std::string name, Bounds bounds, std::string help) {
  bind_number<int>(*this, member, Option::integer(std::move(name), "", bounds.least, bounds.most, std::move(help)));
}

void OptionTable::integer(std::optional<int>& member, std::string name, Bounds bounds, std::string help) {
  bind_number<int>(*this, member, Option::integer(std::move(name), "", bounds.least, bounds.most, std::move(help)));
}

void OptionTable::number(double& member, std::string name, Bounds bounds, std::string help) {
  bind_number<double>(*this, member,
                      Option::number(std::move(name), "", bounds.least, bounds.most, std::move(help)));
}

void OptionTable::number(std::optional<double>& member, std::string name, Bounds bounds, std::string help) {
  bind_number<double>(*this, member,
                      Option::number(std::move(name), "", bounds.least, bounds.most, std::move(help)));
}

void OptionTable::choice(std::string& member, std::string name, Strings choices, std::string help) {
  bind_text(*this, member, Option::choice(std::move(name), std::move(choices), std::move(help)));
}

void OptionTable::custom(Option option, std::function<void(const std::string&)> parse,
                         std::function<std::string()> spell) {
  option.fallback = spell();
  options_.push_back(std::move(option));
  bindings_.push_back({.parse = std::move(parse), .spell = std::move(spell)});
}

void OptionTable::parse(const Options& values) const {
  for (std::size_t i = 0; i < options_.size(); ++i) {
    const std::string& name = options_[i].name;
    if (values.has(name)) bindings_[i].parse(values.text(name));
  }
}

Options OptionTable::spell() const {
  Options values(options_);
  for (std::size_t i = 0; i < options_.size(); ++i) {
    const std::string value = bindings_[i].spell();
    if (value.empty()) {
      values.clear(options_[i].name);
    } else {
      values.set(options_[i], value);
    }
  }
  return values;
}

std::ptrdiff_t OptionTable::position_of(const std::string& value, const Strings& choices) {
  return std::ranges::find(choices, value) - choices.begin();
}

}  // namespace lupi
