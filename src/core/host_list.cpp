#include "core/host_list.hpp"

#include <algorithm>
#include <cstdint>

#include "core/text.hpp"

namespace jobwarden {
namespace {

using Names = std::vector<std::string>;

constexpr std::size_t kMostHosts = 262'144;
constexpr std::size_t kLongestName = 255;

tl::unexpected<std::string> too_many() {
  return because("the host list names more than {} hosts", kMostHosts);
}

Result<Names> expand_ranges(std::string_view ranges) {
  Names numbers;
  for (const auto range : split(ranges, ',')) {
    const auto ends = split(trim(range), '-');
    const auto first = parse_number<std::uint32_t>(ends.front());
    const auto last = parse_number<std::uint32_t>(ends.back());
    if (ends.size() > 2 || !first || !last || *first > *last || ends.front().size() > 10) {
      return because("expected a range such as 01-12 in the host list, found {}", excerpt(range));
    }
    if (numbers.size() + (*last - *first) >= kMostHosts) return too_many();
    for (std::uint64_t number = *first; number <= *last; ++number) {
      numbers.push_back(fmt::format("{:0{}}", number, ends.front().size()));
    }
  }
  return numbers;
}

/// Expands the pattern at the front of `list` and removes it from there.
Result<Names> take_pattern(std::string_view& list) {
  Names names{""};
  while (!list.empty() && list.front() != ',') {
    const bool bracket = list.front() == '[';
    const auto end = bracket ? list.find(']') : std::min(list.find_first_of("[],"), list.size());
    if (end == std::string_view::npos || end == 0) {
      return because("a bracket has no partner in the host list at {}", excerpt(list));
    }
    auto endings = bracket ? expand_ranges(list.substr(1, end - 1))
                           : Names{std::string(trim(list.substr(0, end)))};
    if (!endings) return endings;
    if (names.size() * endings->size() > kMostHosts) return too_many();
    if (names.back().size() + endings->back().size() > kLongestName) {
      return because("a name in the host list is longer than {} characters", kLongestName);
    }
    Names longer;
    for (const auto& name : names) {
      for (const auto& ending : *endings) longer.push_back(name + ending);
    }
    names = std::move(longer);
    list.remove_prefix(bracket ? end + 1 : end);
  }
  return names;
}

}  // namespace

Result<Names> expand_host_list(std::string_view list) {
  Names hosts;
  while (!list.empty()) {
    auto names = take_pattern(list);
    if (!names) return names;
    if (!names->front().empty()) hosts.insert(hosts.end(), names->begin(), names->end());
    if (hosts.size() > kMostHosts) return too_many();
    if (!list.empty()) list.remove_prefix(1);
  }
  if (hosts.empty()) return because("the host list is empty");
  return hosts;
}

}  // namespace jobwarden
