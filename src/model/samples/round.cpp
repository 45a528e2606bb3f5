#include "model/samples/round.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

template <class Value>
void add(std::vector<Column<Value>>& columns, const std::string& name, const std::string& id,
         Value value, Value range) {
  // From the back, as a source adds one column's values together.
  const auto found = std::find_if(columns.rbegin(), columns.rend(), [&](const auto& other) {
    return other.name == name && other.range == range;
  });
  auto& column =
      found != columns.rend() ? *found : columns.emplace_back(Column<Value>{name, range});
  column.values.emplace_back(id, value);
}

}  // namespace

std::optional<std::string_view> cpu_of_id(std::string_view id) {
  const auto parts = split(id, '/');
  if (parts.size() != 2 || !parse_number<unsigned>(parts[0]) || !parse_number<unsigned>(parts[1]))
    return std::nullopt;
  return parts[1];
}

void Round::add_absence(const std::string& name, const Absence& absence) {
  missing.emplace_back(name, absence.reason);
  if (!absence.fix.empty()) fixes[name] = absence.fix;
}

void Round::add_note(const std::string& text) {
  if (std::ranges::count(notes, text) == 0) notes.push_back(text);
}

void Round::add_counter(const std::string& name, const std::string& id,
                        const Result<std::uint64_t>& value, std::uint64_t range) {
  if (value) {
    add(counters, name, id, *value, range);
  } else {
    missing.emplace_back(name, value.error().message);
  }
}

void Round::add_gauge(const std::string& name, const std::string& id, const Result<double>& value) {
  if (value) {
    add(gauges, name, id, *value, 0.0);
  } else {
    missing.emplace_back(name, value.error().message);
  }
}

}  // namespace jobwarden
