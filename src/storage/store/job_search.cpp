// Neither engine knows how many jobs pass a test of one metric, and SQLite knows it of no test, so
// the plan is made here. If an index shows that few jobs pass a test, only those are read and
// sorted; so too if the indexes of several tests have few jobs in common. Otherwise the order's
// index is walked, and the limit is soon reached.

#include "storage/store/job_search.hpp"

#include <algorithm>

#include "base/core/overloaded.hpp"
#include "base/core/text.hpp"
#include "storage/store/job_query.hpp"
#include "storage/store/tag_cell.hpp"

namespace jobwarden {
namespace {

// Both ways then read about as many of a million jobs for a screenful.
constexpr std::size_t kFewJobs = 5000;

using Keys = std::vector<std::int64_t>;

class JobSearch {
 public:
  JobSearch(SqlConnection& database, const JobFilter& filter)
      : database_(database), filter_(filter), tests_(query.tests(filter)) {}

  /// Calls `take` with the chosen jobs' rows, in one or more batches.
  void select(const std::string& columns, const auto& take) {
    std::optional<std::int64_t> left = filter_.limit;
    for (const std::string& part : plan()) {
      if (left == 0) return;
      const std::string limit = left ? fmt::format(" LIMIT {}", *left) : "";
      SqlRows rows =
          database_.run(fmt::format("SELECT {} {}{}", columns, part, limit), query.parameters);
      if (left) *left -= static_cast<std::int64_t>(rows.count());
      take(rows);
    }
  }

  JobQuery query;

 private:
  bool by_start() const { return filter_.order.field == JobField::start; }
  std::string_view direction() const { return filter_.ascending ? "ASC" : "DESC"; }

  std::string order_of_equals() const {
    return filter_.order.field ? fmt::format("start_ns {0}, job_key {0}", direction())
                               : fmt::format("job_key {}", direction());
  }

  /// Statements from FROM on, whose rows follow each other.
  std::vector<std::string> plan() {
    const std::string figure = query.stored_expression(filter_.order);
    const auto few = few_jobs();
    if (few) {
      return {fmt::format("FROM {} {} ORDER BY {} {} NULLS LAST, {}", *few, where(false), figure,
                          direction(), order_of_equals())};
    }
    if (by_start()) return {fmt::format("FROM job {} ORDER BY {}", where(true), order_of_equals())};
    // An index has the jobs that lack the figure at one end, or not at all.
    return {filter_.order.field ? walk_field(figure) : walk_metric(),
            fmt::format("FROM job {} AND {} ORDER BY {}", where(false),
                        without_index(figure + " IS NULL"), order_of_equals())};
  }

  std::string walk_field(const std::string& field) const {
    return fmt::format("FROM job {0} AND {1} IS NOT NULL ORDER BY {1} {2}, {3}", where(false),
                       field, direction(), order_of_equals());
  }

  std::string walk_metric() {
    return fmt::format(
        "FROM (SELECT job_key AS ranked_key, {3} AS ranked_by FROM metric_summary"
        " WHERE metric = {0} AND {3} IS NOT NULL) AS ranked CROSS JOIN job {1} AND job_key = "
        "ranked_key"
        " ORDER BY ranked_by {2}, ranked_key {2}",
        query.parameter(filter_.order.metric), where(false), direction(),
        statistic_name(filter_.order.statistic));
  }

  /// If it walks by start, the likeliest to be selective of the indexes in that order may help.
  std::string where(bool walks_by_start) const {
    std::string sql = "WHERE true";
    bool label_is_indexed = false;
    for (const JobTest& test : tests_) {
      const bool indexed =
          walks_by_start && test.in_start_order &&
          (test.sql.starts_with("start_ns") || !std::exchange(label_is_indexed, true));
      sql += " AND " + (indexed ? test.sql : without_index(test.sql));
    }
    return sql;
  }

  /// A stand-in for the table `job`, with few jobs among which are all that pass.
  std::optional<std::string> few_jobs() {
    // Other indexes would have the server test and hide thousands of other people's rows.
    if (filter_.others_are_hidden && !filter_.names_a_job()) {
      constexpr std::size_t kUsualOwnJobs = 20'000;
      const JobTest& of_user = tests_.front();
      if (by_start()) return std::nullopt;
      if (!passes_many(of_user, kUsualOwnJobs))
        return fmt::format("(SELECT * FROM job WHERE {} LIMIT {}) AS job", of_user.sql,
                           kUsualOwnJobs);
    }
    auto keys = keys_of_rare_test();
    if (!keys && tests_.size() > 1 && few_recent_jobs_pass()) keys = keys_in_common();
    if (!keys) return std::nullopt;
    // The limit keeps the engines from merging this into the outer query.
    return fmt::format("(SELECT * FROM job WHERE {} LIMIT {}) AS job", key_is_among(*keys),
                       kFewJobs);
  }

  /// Skipping rows takes a fraction of the time of fetching them.
  bool passes_many(const JobTest& test, std::size_t many) {
    const std::string last = fmt::format("{} LIMIT 1 OFFSET {}", test.keys, many - 1);
    return database_.run(last, query.parameters).count() > 0;
  }

  /// Nothing if `limit` or more jobs pass, or no index tells.
  std::optional<Keys> keys_passing(const JobTest& test, std::size_t limit) {
    if (test.keys.empty() || passes_many(test, limit)) return std::nullopt;
    return database_.run(fmt::format("{} LIMIT {}", test.keys, limit), query.parameters)
        .column<std::int64_t>();
  }

  std::optional<Keys> keys_of_rare_test() {
    for (const JobTest& test : tests_) {
      if (by_start() && test.in_start_order && tests_.size() == 1) continue;
      if (auto keys = keys_passing(test, kFewJobs)) return keys;
    }
    return std::nullopt;
  }

  bool few_recent_jobs_pass() {
    constexpr std::size_t kLookedAt = 1000;
    constexpr std::size_t kEnough = 6;
    const std::string sql = fmt::format(
        "SELECT job_key FROM (SELECT * FROM job ORDER BY start_ns DESC LIMIT {}) AS job {} LIMIT "
        "{}",
        kLookedAt, where(false), kEnough);
    return database_.run(sql, query.parameters).count() < kEnough;
  }

  std::optional<Keys> keys_in_common() {
    constexpr std::size_t kMostKeys = 150'000;
    std::optional<Keys> common;
    for (const JobTest& test : tests_) {
      auto keys = keys_passing(test, kMostKeys);
      if (!keys) continue;
      std::ranges::sort(*keys);
      if (common) {
        Keys both;
        std::ranges::set_intersection(*common, *keys, std::back_inserter(both));
        keys = std::move(both);
      }
      if (keys->size() < kFewJobs) return keys;
      common = std::move(keys);
    }
    return std::nullopt;
  }

  SqlConnection& database_;
  const JobFilter& filter_;
  std::vector<JobTest> tests_;
};

std::pair<std::int64_t, JobRow> next_job_row(SqlRows& found, std::size_t figures) {
  std::int64_t key = 0;
  JobRow row;
  Job& job = row.job;
  std::string state;
  std::string rules;
  std::string tags;
  found.next(key, job.cluster, job.id, job.run, job.user, job.project, job.name, job.span.start,
             job.span.end, state, job.exit_code, row.nodes, row.energy.cpu_j, row.energy.gpu_j,
             row.energy.base_j, row.efficiency.cpu_percent, row.efficiency.gpu_percent, row.guarded,
             row.pause_events, rules, row.held_as, tags);
  job.tags = tags_in(tags);
  row.figures.resize(figures);
  found.last_columns(std::span(row.figures));
  job.state = state_name.parse(state).value_or(JobState::unknown);
  for (const auto rule : words(rules)) row.findings.emplace_back(rule);
  return {key, std::move(row)};
}

}  // namespace

std::vector<FoundJob> search_jobs(SqlConnection& database, const JobFilter& filter) {
  JobSearch search(database, filter);
  std::vector<FoundJob> jobs;
  const auto take = [&](SqlRows& found) {
    jobs.reserve(jobs.size() + found.count());
    FoundJob job;
    const Overloaded note_value{[&](std::int64_t value) { job.sorted_by = value; },
                                [&](double value) { job.sorted_by = value; },
                                [&](const std::string& value) { job.sorted_by = value; },
                                [&](const auto& /*null*/) { job.sorted_by = {}; }};
    for (SqlValue value; found.next(job.key, job.start, value);) {
      std::visit(note_value, value);
      jobs.push_back(job);
    }
  };
  search.select("job_key, start_ns, " + search.query.stored_expression(filter.order), take);
  return jobs;
}

std::map<std::int64_t, JobRow> load_job_rows(SqlConnection& database, JobKeys keys,
                                             std::span<const JobFigure> figures) {
  JobQuery query;
  std::string sql =
      "SELECT job_key, cluster, job_id, run, user_name, project, job_name, start_ns, end_ns, state,"
      " exit_code, node_count, cpu_j, gpu_j, base_j, cpu_percent, gpu_percent, guard_active,"
      " pause_events, finding_rules, held_as, tags";
  for (const JobFigure& figure : figures) sql += ", " + query.expression(figure);
  SqlRows found = database.run(sql + " FROM job WHERE " + key_is_among(keys), query.parameters);
  std::map<std::int64_t, JobRow> rows;
  for (std::size_t at = 0; at < found.count(); ++at)
    rows.insert(next_job_row(found, figures.size()));
  return rows;
}

}  // namespace jobwarden
