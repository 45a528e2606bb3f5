#include "front/cli/options.hpp"

#include <vector>

#include "base/core/text.hpp"

namespace jobwarden {

const Option& nearest_option(std::string_view name) {
  std::vector<std::string_view> names;
  std::ranges::transform(kOptions, std::back_inserter(names), &Option::name);
  return kOptions.at(nearest_name(name, names));
}

}  // namespace jobwarden
