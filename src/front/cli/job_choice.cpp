#include "front/cli/job_choice.hpp"

#include <algorithm>
#include <array>

namespace jobwarden {
namespace {

Choices choices_in(const Settings& settings) {
  return [&settings](std::string_view name) -> std::optional<Choice> {
    // In a config file these label new jobs, and hide no stored ones.
    constexpr auto kLabels = std::to_array<std::string_view>(
        {"cluster", "user", "project", "partition", "nodes", "tag", "finding"});
    const Setting* setting = settings.find(name);
    if (setting == nullptr || (setting->from_file && std::ranges::count(kLabels, name) > 0) ||
        (name == "reverse" && !settings.is_on("reverse")))
      return std::nullopt;
    return Choice{setting->text, setting->origin};
  };
}

}  // namespace

JobFilter job_scope_from(const Settings& settings) {
  return job_scope_in(choices_in(settings), settings.zone());
}

JobFilter job_filter_from(const Settings& settings) {
  JobFilter filter = job_filter_in(choices_in(settings), settings.catalogue(), settings.zone());
  filter.limit = settings.count("limit");
  return filter;
}

UsageKeys usage_keys_from(const Settings& settings) { return usage_keys_in(choices_in(settings)); }

Tariff tariff_from(const Settings& settings) {
  const Tariff tariff{settings.positive("pue"), settings.non_negative("co2-g-per-kwh"),
                      settings.non_negative("price-per-kwh")};
  if (tariff.pue.value_or(1) < 1)
    throw Failure("pue cannot be below 1, since it includes the nodes' own energy");
  return tariff;
}

}  // namespace jobwarden
