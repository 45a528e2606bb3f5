#include "store/sql_store.hpp"

#include "store/job_query.hpp"
#include "store/report_rows.hpp"
#include "store/save_report.hpp"
#include "store/usage_query.hpp"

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

  std::vector<JobReport> find(const JobFilter& filter, Detail detail) override {
    const SqlTransaction transaction(*database_, Access::read);
    std::vector<JobReport> reports;
    for (const auto key : find_job_keys(*database_, filter))
      reports.push_back(load_report(*database_, key, detail));
    return reports;
  }

  std::vector<JobRow> list(const JobFilter& filter, std::span<const JobFigure> figures) override {
    const SqlTransaction transaction(*database_, Access::read);
    return list_jobs(*database_, filter, figures);
  }

  Usage usage(const JobFilter& filter, UsageKey by) override {
    const SqlTransaction transaction(*database_, Access::read);
    return total_usage(*database_, filter, by);
  }

 private:
  std::unique_ptr<SqlConnection> database_;
};

}  // namespace

std::unique_ptr<Store> make_sql_store(std::unique_ptr<SqlConnection> database) {
  return std::make_unique<SqlStore>(std::move(database));
}

}  // namespace jobwarden
