#include <gtest/gtest.h>

#include "analysis/findings/rules.hpp"
#include "base/core/text.hpp"
#include "base/os/files.hpp"
#include "model/samples/catalogue.hpp"

namespace jobwarden {
namespace {

TEST(Docs, TheTableOfMetricsIsTheCatalogue) {
  std::string table;
  for (const Metric& metric : Catalogue::built_in().metrics()) {
    const std::string formulas =
        metric.formulas.empty() ? "gauge" : fmt::format("`{}`", join(metric.formulas, "` or `"));
    table += fmt::format("| {0}`{1}`{0} | {2} | {3} | {4} | {5} | {6} |\n", metric.core ? "**" : "",
                         metric.name, metric.description, scope_name(metric.scope), formulas,
                         metric.unit, metric.json_unit);
  }
  const std::string page = or_throw(read_file(JOBWARDEN_DOCS "/metrics.md"));
  EXPECT_NE(page.find("|\n" + table + "\n"), std::string::npos) << "docs/metrics.md needs:\n"
                                                                << table;
}

TEST(Docs, EveryRuleIsThereWithItsThresholds) {
  const std::string page = or_throw(read_file(JOBWARDEN_DOCS "/reports.md"));
  for (const Rule& rule : Rules::built_in().list) {
    const std::size_t start = page.find("\n| `" + rule.name + "` |");
    ASSERT_NE(start, std::string::npos) << rule.name;
    const std::string row = page.substr(start, page.find('\n', start + 1) - start);
    for (const auto& [name, value] : rule.thresholds)
      EXPECT_NE(row.find(fmt::format("`{}` {}", name, value)), std::string::npos) << name << row;
  }
}

}  // namespace
}  // namespace jobwarden
