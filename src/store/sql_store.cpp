#include "store/sql_store.hpp"

#include <fmt/format.h>

#include "store/report_rows.hpp"
#include "store/save_report.hpp"

namespace jobwarden {
namespace {

class SqlStore final : public Store {
 public:
  explicit SqlStore(std::unique_ptr<SqlConnection> database) : database_(std::move(database)) {}

  Saved save(const JobReport& report) override {
    SqlTransaction transaction(*database_, Access::write);
    const Saved saved = save_report(*database_, report);
    transaction.commit();
    return saved;
  }

  std::vector<JobReport> find(const JobFilter& filter) override {
    std::string sql = "SELECT job_key FROM job WHERE true";
    SqlRow parameters;
    const auto add = [&](std::string_view clause, const auto& value) {
      if (!value) return;
      parameters.push_back(sql_value(value));
      sql += fmt::format(" {} ${}", clause, parameters.size());
    };
    add("AND job_id =", filter.id);
    add("AND cluster =", filter.cluster);
    add("AND user_name =", filter.user);
    add("AND project =", filter.project);
    add("AND state =", filter.state ? std::optional(state_name(*filter.state)) : std::nullopt);
    add("AND end_ns >=", filter.since);
    add("AND start_ns <=", filter.until);
    sql += " ORDER BY start_ns DESC, job_key DESC";
    add("LIMIT", filter.limit);

    const SqlTransaction transaction(*database_, Access::read);
    std::vector<JobReport> reports;
    for (const auto key : database_->run(sql, parameters).column<std::int64_t>())
      reports.push_back(load_report(*database_, key));
    return reports;
  }

 private:
  std::unique_ptr<SqlConnection> database_;
};

}  // namespace

std::unique_ptr<Store> make_sql_store(std::unique_ptr<SqlConnection> database) {
  return std::make_unique<SqlStore>(std::move(database));
}

}  // namespace jobwarden
