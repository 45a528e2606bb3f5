#include "app/doctor/check.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <tuple>

#include "analysis/report/layout.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

std::string_view verdict(const Check& check) {
  if (check.skipped) return "skipped";
  if (check.kind == "self_test") return check.ok ? "agrees" : "DIFFERS";
  return check.ok ? "yes" : "no";
}

std::string_view heading(const std::string& kind) {
  if (kind == "node") return "Is the processor known?";
  if (kind == "sensor") return "Can the guard read the GPUs?";
  if (kind == "health") return "Are the GPUs sound?";
  if (kind == "history") return "Have they had faults?";
  if (kind == "metric") return "Can the metrics be measured?";
  return kind == "store" ? "Can jobs be stored?" : "Do the counters agree with known work?";
}

bool says_the_same(const Check& one, const Check& other) {
  return std::tie(one.kind, one.ok, one.detail, one.fix) ==
         std::tie(other.kind, other.ok, other.detail, other.fix);
}

}  // namespace

std::string checks_text(const Checks& checks) {
  std::string text;
  for (auto check = checks.begin(); check != checks.end(); ++check) {
    if (check == checks.begin() || check->kind != (check - 1)->kind) {
      text += fmt::format("{}{}\n", text.empty() ? "" : "\n", heading(check->kind));
    }
    const auto is_alike = [&](const Check& other) { return says_the_same(*check, other); };
    if (std::any_of(checks.begin(), check, is_alike)) continue;
    std::vector<std::string> names;
    for (const Check& other : checks) {
      if (is_alike(other)) names.push_back(other.name);
    }
    text +=
        format_paragraph(fmt::format("  {}", verdict(*check)),
                         join(names, ", ") + (check->detail.empty() ? "" : ": ") + check->detail);
    // On one line, to be copied.
    if (!check->fix.empty()) text += fmt::format("{:14}{}\n", "    to fix", printable(check->fix));
  }
  return text;
}

std::string checks_json(const Checks& checks) {
  using Json = nlohmann::ordered_json;
  Json list = Json::array();
  for (const Check& check : checks) {
    list.push_back({{"kind", check.kind},
                    {"name", check.name},
                    {"ok", check.skipped ? Json() : Json(check.ok)},
                    {"detail", check.detail},
                    {"fix", check.fix.empty() ? Json() : Json(check.fix)}});
  }
  return list.dump(2, ' ', false, Json::error_handler_t::replace) + "\n";
}

}  // namespace jobwarden
