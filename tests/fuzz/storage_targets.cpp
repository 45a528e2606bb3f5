// What is read back from the store and its folder.

#include <zlib.h>

#include "analysis/aggregate/aggregate.hpp"
#include "analysis/findings/findings.hpp"
#include "model/spool/plot_encoding.hpp"
#include "model/spool/run_journal.hpp"
#include "storage/sql/postgres_binary.hpp"
#include "storage/sql/sqlite_connection.hpp"
#include "storage/store/sql_store.hpp"
#include "storage/store/sqlite_migrations.hpp"
#include "targets.hpp"

namespace jobwarden::fuzz {
namespace {

using namespace std::chrono_literals;
using namespace std::string_literals;

constexpr Span kJobSpan{Time(1'767'607'200s), Time(1'767'607'800s)};

JobReport report_on_a_gpu(const AggregateOptions& options, Peaks peaks = {}) {
  SampleSet samples;
  for (Time time = kJobSpan.start; time <= kJobSpan.end; time += 100s)
    samples.nodes["n1"].gauges["gpu_utilization"]["0"].readings.push_back({time, 20});
  JobReport report =
      judge(aggregate(samples, {.id = "7", .nodes = {"n1"}, .span = kJobSpan}, options),
            {.peaks = peaks});
  return report;
}

void read_a_journal(std::string_view input) {
  const auto run = unfinished_run(scratch_file("7.journal", input));
  if (!run) throw Failure("no journal");
  show(report_on_a_gpu({.bucket = run->options.bucket,
                        .base_power_w = run->options.base_power_w,
                        .guard = run->guard},
                       run->options.peaks));
}

/// Packs the input first, or no change would get past zlib.
void read_plain_plots(std::string_view input) {
  std::ignore = decode_plots(input);
  input = input.substr(0, 0x3fff);
  uLongf size = compressBound(input.size());
  std::string packed(size, '\0');
  compress(reinterpret_cast<Bytef*>(packed.data()), &size,
           reinterpret_cast<const Bytef*>(input.data()), input.size());
  const std::string head{2, static_cast<char>(input.size() | 0x80U),
                         static_cast<char>(input.size() >> 7U)};
  static JobReport report = report_on_a_gpu({});
  report.plots = or_throw(decode_plots(head + packed.substr(0, size)));
  show(report);
}

/// No peaks, a timeline and a heat map, each of two cells.
std::string plain_plots_seed() {
  const std::string name = "\x0fgpu_utilization";
  const std::string cells = "\x02\x80\xd0\x20\x02";
  return "\0\0\x01"s + name + "\x02" + cells + cells + cells + "\x01\x02n1\x01" + cells + cells +
         cells + "\x01" + name + "\x01\x02n1\x01" + "\x02\xa0\x83\x01\x02";
}

void read_stored_finding(std::string_view input) {
  static SqlConnection* database = nullptr;
  static const auto store = [] {
    auto connection = connect_to_sqlite(":memory:", false);
    migrate_sqlite(*connection, ":memory:");
    database = connection.get();
    auto made = make_sql_store(std::move(connection));
    made->save({.job = {.span = kJobSpan}, .findings = {{.rule = "stall"}}}, Saving::measured);
    return made;
  }();
  const auto parts = parts_of(input, 2);
  database->query("UPDATE job_finding SET evidence = $1, concerned = $2", parts[0], parts[1]);
  show(store->find({}).at(0));
}

/// Two bytes of type, then the value.
void read_postgres_value(std::string_view input) {
  if (input.size() < 2) return;
  const auto byte = [&](std::size_t at) { return static_cast<unsigned char>(input[at]); };
  postgres::decode_value(byte(0) * 256U + byte(1), input.substr(2));
}

std::vector<std::string> postgres_seeds() {
  std::vector<std::string> seeds;
  for (const SqlValue& value : std::vector<SqlValue>{
           std::int64_t{7}, 0.5, "text"s, Blob{"bytes"}, Timestamp{kJobSpan.start},
           std::vector<std::int64_t>{1, 2}, std::vector{0.5}, std::vector{"a"s, "b"s}}) {
    const unsigned type = postgres::type_of(value);
    seeds.push_back({static_cast<char>(type >> 8U), static_cast<char>(type)});
    postgres::append_value(seeds.back(), value);
  }
  return seeds;
}

}  // namespace

std::vector<Target> storage_targets() {
  return {{"journal",
           read_a_journal,
           {"run n1 60000000000 220 1000 200 0 7.1\nevent 1767607300000000000 pause 91\n"
            "event 1767607400000000000 resume 70.5\nguard 0 1 100000000000 0 90 80 -\n"
            "end 1767607800000000000 failed 3\n"}},
          {"plots", read_plain_plots, {plain_plots_seed()}},
          {"stored_finding", read_stored_finding, {"0.5 stall_s\n-1e3 a b\n\fn1\nGPU 0\n"}},
          {"postgres_value", read_postgres_value, postgres_seeds()}};
}

}  // namespace jobwarden::fuzz
