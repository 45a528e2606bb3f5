#include "store/sql_store.hpp"

#include "store/job_search.hpp"
#include "store/report_rows.hpp"
#include "store/save_report.hpp"
#include "store/usage_query.hpp"

namespace jobwarden {
namespace {

class SqlStore final : public Store {
 public:
  SqlStore(std::unique_ptr<SqlConnection> database, std::optional<std::string> only_user)
      : database_(std::move(database)), only_user_(std::move(only_user)) {}

  Saved save(const JobReport& report) override {
    SqlTransaction transaction(*database_, Access::write);
    const Saved saved = save_report(*database_, report);
    transaction.commit();
    return saved;
  }

  std::vector<JobReport> find(const JobFilter& filter, Detail detail) override {
    const SqlTransaction transaction(*database_, Access::read);
    std::vector<JobReport> reports;
    for (const auto key : find_job_keys(*database_, visible(filter)))
      reports.push_back(load_report(*database_, key, detail));
    return reports;
  }

  std::vector<JobRow> list(const JobFilter& filter, std::span<const JobFigure> figures) override {
    const SqlTransaction transaction(*database_, Access::read);
    return list_jobs(*database_, visible(filter), figures);
  }

  Usage usage(const JobFilter& filter, UsageKey by) override {
    const SqlTransaction transaction(*database_, Access::read);
    return total_usage(*database_, visible(filter), by);
  }

 private:
  JobFilter visible(JobFilter filter) const {
    if (!filter.user) filter.user = only_user_;
    filter.others_are_hidden = only_user_.has_value();
    return filter;
  }

  std::unique_ptr<SqlConnection> database_;
  std::optional<std::string> only_user_;
};

}  // namespace

std::unique_ptr<Store> make_sql_store(std::unique_ptr<SqlConnection> database,
                                      std::optional<std::string> only_user) {
  return std::make_unique<SqlStore>(std::move(database), std::move(only_user));
}

}  // namespace jobwarden
