#include "analysis/report/json.hpp"
#include "analysis/report/usage_table.hpp"
#include "base/core/text.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/store_access.hpp"

namespace jobwarden {
namespace {

Result<UsageKey> parse_usage_key(std::string_view text) {
  if (const auto key = usage_key_name.parse(text)) return *key;
  return because("expected user, project or month, found {}", excerpt(text));
}

}  // namespace

int usage_command(const Settings& settings, const Operands& /*none*/) {
  const UsageKey by = settings.parsed("by", parse_usage_key).value_or(UsageKey::user);
  const JobFilter filter = job_filter_from(settings);
  const Usage usage = recover_and_open(settings, {}).all().usage(filter, by, settings.zone());
  write_tables(settings, {.json = [&](const Write& write) { write(to_json(usage)); },
                          .csv = [&](const Write& write) { write(usage_csv(usage)); },
                          .text = [&] { return usage_text(usage); }});
  return 0;
}

}  // namespace jobwarden
