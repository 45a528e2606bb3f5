#include <gmock/gmock.h>

#include <random>

#include "model/job/job_notice.hpp"
#include "storage/store/save_report.hpp"
#include "storage/store/sql_store.hpp"
#include "storage/store/sqlite_migrations.hpp"
#include "storage/store/store_location.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

class Records {
 public:
  Records() {
    auto connection = connect_to_sqlite(":memory:", false);
    migrate_sqlite(*connection, ":memory:");
    database_ = connection.get();
    store = make_sql_store(std::move(connection));
  }

  static JobReport report(int start_h, int hours, JobState state, double share = 1) {
    const Time start = Time() + start_h * 1h;
    return {
        .job = {.id = "7", .nodes = {"n1"}, .span = {start, start + hours * 1h}, .state = state},
        .energy = {.cpu_j = hours * share * kJoulesPerKwh},
        .allocation = {.nodes = share}};
  }
  void add_run(JobReport run) {
    run.job.run = std::to_string(++runs_);
    store->save(run, Saving::measured);
  }
  void add_scheduled(const JobReport& job) { save_report(*database_, job, 1); }
  UsageRow total() const { return store->usage({}, {UsageKey::user}, TimeZone::utc()).total; }

  std::unique_ptr<Store> store;

 private:
  SqlConnection* database_;
  int runs_ = 0;
};

TEST(RecordsTest, RunsThatStartTogetherHaveTheirOwnFiles) {
  const auto location = or_throw(StoreLocation::resolve("jobs.db"));
  const Job one{.id = "4711", .run = run_name(1ULL << 20U)};
  const Job other{.id = "4711", .run = run_name(1ULL << 21U)};
  EXPECT_NE(location.spool(one), location.spool(other));
  EXPECT_NE(location.json(one), location.json(other));
}

TEST(RecordsTest, RunsTogetherCountWhatTheNodeHadAndNoMore) {
  std::mt19937 random(20260105);  // NOLINT(cert-msc32-c,cert-msc51-cpp)
  const auto below = [&](unsigned limit) { return static_cast<int>(random() % limit); };
  for (int trial = 0; trial < 60; ++trial) {
    Records records;
    std::array<double, 20> asked{};
    const int runs = 1 + below(8);
    for (int run = 0; run < runs; ++run) {
      const int start = below(10);
      const int hours = 1 + below(9);
      const double share = 0.25 * (1 + below(4));
      records.add_run(Records::report(start, hours, JobState::completed, share));
      for (int hour = start; hour < start + hours; ++hour) asked.at(hour) += share;
    }
    double had = 0;
    for (const double share : asked) had += std::min(1.0, share);
    const UsageRow total = records.total();
    EXPECT_EQ(total.jobs, runs);
    EXPECT_NEAR(total.node_hours.value.value_or(0), had, 1e-6) << trial;
    EXPECT_NEAR(total.cpu_kwh.value.value_or(0), had, 1e-6) << trial;
  }
}

TEST(RecordsTest, ASchedulersRecordHidesNoRunAndCountsForThem) {
  for (const bool scheduler_first : {false, true}) {
    Records records;
    const JobReport whole = Records::report(0, 10, JobState::completed);
    if (scheduler_first) records.add_scheduled(whole);
    records.add_run(Records::report(1, 5, JobState::failed));
    records.add_run(Records::report(1, 5, JobState::completed));
    records.add_scheduled(whole);
    EXPECT_EQ(records.store->list({}).size(), 3);
    EXPECT_EQ(records.store->list({.state = JobState::failed}).size(), 1);
    EXPECT_EQ(records.total().node_hours.value, 10);
  }
}

TEST(RecordsTest, GuardsThatPauseTogetherCostTheirTimeOnce) {
  const auto guard_on = [](const std::string& node) {
    return JobNotice{.end = Time() + 100s,
                     .node = node,
                     .guard = {.active = true,
                               .total_pause_events = 1,
                               .total_paused = 8s,
                               .events = {{Time() + 10s, GuardEventKind::pause},
                                          {Time() + 38s, GuardEventKind::resume}},
                               .total_saving = 20s,
                               .total_restarting = 5s}};
  };
  const GuardHistory joined = join_guards(std::array{guard_on("n1"), guard_on("n2")});
  EXPECT_EQ(joined.total_saving, 20s);
  EXPECT_EQ(joined.total_paused, 8s);
  EXPECT_EQ(joined.total_restarting, 5s);
}

}  // namespace
}  // namespace jobwarden
