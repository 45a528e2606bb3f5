#include "storage/store/sql_store.hpp"

#include "storage/store/job_query.hpp"
#include "storage/store/job_search.hpp"
#include "storage/store/node_query.hpp"
#include "storage/store/report_rows.hpp"
#include "storage/store/same_job.hpp"
#include "storage/store/save_report.hpp"
#include "storage/store/usage_query.hpp"

namespace jobwarden {
namespace {

class SqlStore final : public Store {
 public:
  SqlStore(std::unique_ptr<SqlConnection> database, std::optional<std::string> only_user)
      : database_(std::move(database)), only_user_(std::move(only_user)) {}

  Saved save(const JobReport& report, Saving how) override {
    SqlTransaction transaction(*database_, Access::write);
    const Saved saved = save_report(*database_, report, std::nullopt, how);
    transaction.commit();
    return saved;
  }

  std::optional<ImportTarget> target_of_import(const Job& job, Saving how) override {
    const SqlTransaction transaction(*database_, Access::read);
    const auto records = records_of_import(*database_, job, how);
    if (records.empty() || (how == Saving::replacing && !records.front().is_measured()))
      return std::nullopt;
    const JobReport& stored = records.front().report;
    return ImportTarget{stored.job, stored.guard, records.front().has_own_times()};
  }

  std::vector<FoundJob> search(const JobFilter& filter) override {
    const SqlTransaction transaction(*database_, Access::read);
    return search_jobs(*database_, visible(filter));
  }

  std::map<std::int64_t, JobReport> reports(JobKeys keys, Detail detail) override {
    const SqlTransaction transaction(*database_, Access::read);
    return load_reports(*database_, keys, detail);
  }

  std::map<std::int64_t, JobRow> rows(JobKeys keys, std::span<const JobFigure> figures) override {
    const SqlTransaction transaction(*database_, Access::read);
    return load_job_rows(*database_, keys, figures);
  }

  bool holds_secrets(JobKeys keys) override {
    return database_->integer("SELECT count(command) + count(cause_message) FROM job WHERE " +
                              key_is_among(keys)) > 0;
  }

  Usage usage(const JobFilter& filter, const UsageKeys& by, const TimeZone& zone) override {
    const SqlTransaction transaction(*database_, Access::read);
    return total_usage(*database_, visible(filter), by, zone);
  }

  NodeRanking nodes(const JobFilter& filter) override {
    const SqlTransaction transaction(*database_, Access::read);
    return node_totals(*database_, visible(filter));
  }

 private:
  JobFilter visible(JobFilter filter) const {
    if (!filter.user) filter.user = only_user_;
    // Tested twice, the user would seem to have so few jobs that PostgreSQL sorted them all.
    if (filter.viewer && filter.viewer->user == filter.user) filter.viewer.reset();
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
