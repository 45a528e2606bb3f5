#pragma once

#include <fmt/format.h>

#include "base/core/text.hpp"
#include "model/job/job.hpp"

/// A job's tags as one column. Each stands between line feeds, so a search cannot match a part.
namespace jobwarden {

inline std::string tags_cell(const Tags& tags) {
  std::string cell;
  for (const auto& [key, value] : tags) cell += fmt::format("\n{}={}", key, value);
  return cell.empty() ? cell : cell + "\n";
}

inline Tags tags_in(std::string_view cell) {
  Tags tags;
  for (const auto line : ended_lines(cell)) {
    if (const auto equals = line.find('='); equals != std::string_view::npos)
      tags.emplace(line.substr(0, equals), line.substr(equals + 1));
  }
  return tags;
}

/// What the cell holds if the job has this "KEY=VALUE", or with "KEY" any value for it.
inline std::string part_of_cell(std::string_view tag) {
  return fmt::format("\n{}{}", tag, tag.find('=') == std::string_view::npos ? "=" : "\n");
}

}  // namespace jobwarden
