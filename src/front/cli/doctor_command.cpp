#include <algorithm>

#include "app/doctor/examine.hpp"
#include "app/doctor/gpu_checks.hpp"
#include "app/doctor/self_test.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/output.hpp"

namespace jobwarden {

int doctor_command(const Settings& settings, const Operands& /*none*/) {
  const Path sysroot = settings.text("sysroot").value_or("/");
  const bool only_health = settings.is_on("health");
  Round unused;
  Checks checks =
      only_health ? examine_gpus(sysroot, unused) : examine_node(sysroot, settings.catalogue());
  if (!only_health) checks.push_back(examine_store(StoreLocation::resolve(settings.text("store"))));
  Checks trials;
  if (settings.is_on("self-test")) trials = self_test(sysroot, settings.catalogue());
  checks.insert(checks.end(), trials.begin(), trials.end());

  const auto json = settings.text("json");
  if (json) or_throw(write_output(*json, checks_json(checks)));
  if (json != "-") or_throw(write_output("-", checks_text(checks)));
  for (const Check& trial : trials) {
    if (!trial.ok && !trial.skipped) throw Failure("the self-test of {} failed", trial.name);
  }
  for (const Check& check : checks) {
    // That a card cannot be read may only mean that it is not this user's.
    const bool is_unsound = check.kind == "health" && !check.ok && !check.skipped;
    if (is_unsound && (only_health || !check.fix.empty()))
      throw Failure("{} is not sound: {}", check.name, check.detail);
  }
  return 0;
}

}  // namespace jobwarden
