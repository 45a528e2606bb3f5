#include "base/core/host_list.hpp"

#include <algorithm>
#include <cstdint>
#include <span>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t kMostHosts = 262'144;
constexpr std::size_t kLongestName = 255;

tl::unexpected<Error> too_many() {
  return because("the host list names more than {} hosts", kMostHosts);
}

/// Plain text, or what is between two brackets.
struct HostPart {
  struct Range {
    std::uint64_t first;
    std::uint64_t last;
    std::size_t width;
  };

  std::string_view text;
  std::vector<Range> ranges;
  std::size_t count = 1;
  std::size_t longest = 0;
};

/// All is checked before anything is expanded, so that a refusal costs nothing.
struct HostPatterns {
  std::vector<std::vector<HostPart>> patterns;
  std::size_t count = 0;
};

Result<HostPart> parse_ranges(std::string_view ranges) {
  HostPart part{.count = 0};
  for (const auto range : split(ranges, ',')) {
    const auto ends = split(trim(range), '-');
    const auto first = parse_number<std::uint32_t>(ends.front());
    const auto last = parse_number<std::uint32_t>(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || ends.front().size() > 10) {
      return because("expected a range such as 01-12 in the host list, found {}", excerpt(range));
    }
    part.count += std::size_t{*last} - *first + 1;
    if (part.count > kMostHosts) return too_many();
    part.longest = std::max({part.longest, ends.front().size(), std::to_string(*last).size()});
    part.ranges.push_back({*first, *last, ends.front().size()});
  }
  return part;
}

/// Moves the pattern at the front of `list` to `found`.
Result<void> take_pattern(std::string_view& list, HostPatterns& found) {
  std::vector<HostPart> parts;
  std::size_t count = 1;
  std::size_t longest = 0;
  while (!list.empty() && list.front() != ',') {
    const bool bracket = list.front() == '[';
    const auto end = bracket ? list.find(']') : std::min(list.find_first_of("[],"), list.size());
    if (end == std::string_view::npos || end == 0) {
      return because("a bracket has no partner in the host list at {}", excerpt(list));
    }
    const std::string_view text = trim(list.substr(0, end));
    auto part =
        bracket ? parse_ranges(text.substr(1)) : HostPart{.text = text, .longest = text.size()};
    if (!part) return tl::unexpected(part.error());
    count *= part->count;
    longest += part->longest;
    if (count > kMostHosts) return too_many();
    if (longest > kLongestName) {
      return because("a name in the host list is longer than {} characters", kLongestName);
    }
    if (!part->ranges.empty() || !text.empty()) parts.push_back(*std::move(part));
    list.remove_prefix(bracket ? end + 1 : end);
  }
  if (longest == 0) return {};
  found.patterns.push_back(std::move(parts));
  found.count += count;
  if (found.count > kMostHosts) return too_many();
  return {};
}

Result<HostPatterns> parse_host_list(std::string_view list) {
  HostPatterns found;
  while (!list.empty()) {
    if (const auto taken = take_pattern(list, found); !taken) return tl::unexpected(taken.error());
    if (!list.empty()) list.remove_prefix(1);
  }
  if (found.count == 0) return because("the host list is empty");
  return found;
}

void add_names(std::span<const HostPart> parts, std::string& name, Names& names) {
  if (parts.empty()) {
    names.push_back(name);
    return;
  }
  const auto go_on_with = [&, size = name.size()](std::string_view ending) {
    add_names(parts.subspan(1), name.append(ending), names);
    name.resize(size);
  };
  if (parts.front().ranges.empty()) go_on_with(parts.front().text);
  for (const auto& [first, last, width] : parts.front().ranges) {
    for (auto number = first; number <= last; ++number)
      go_on_with(fmt::format("{:0{}}", number, width));
  }
}

}  // namespace

Result<Names> expand_host_list(std::string_view list) {
  return parse_host_list(list).map([](const HostPatterns& found) {
    Names names;
    names.reserve(found.count);
    std::string name;
    for (const auto& parts : found.patterns) add_names(parts, name, names);
    return names;
  });
}

Result<std::size_t> count_hosts(std::string_view list) {
  return parse_host_list(list).map([](const HostPatterns& found) { return found.count; });
}

}  // namespace jobwarden
