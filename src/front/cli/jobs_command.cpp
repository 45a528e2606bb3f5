#include <algorithm>

#include "analysis/report/job_list.hpp"
#include "analysis/report/json.hpp"
#include "base/core/text.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/output.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/store_access.hpp"
#include "storage/cluster_store/requests.hpp"

namespace jobwarden {
namespace {

constexpr std::int64_t kMostJobsAsText = 100;

void write_jobs_json(Store& store, std::span<const FoundJob> jobs, const Write& write) {
  JsonList list;
  store.report_pages(jobs, Detail::without_plots,
                     [&](const std::vector<JobReport>& page) { write(list.add(page)); });
  write(list.end());
}

void write_jobs_csv(Store& store, const JobFilter& filter, std::span<const FoundJob> jobs,
                    const Write& write) {
  using enum JobField;
  const auto figures =
      figures_to_show(filter, {duration_s, nodes, cpu_percent, gpu_percent, pauses, findings});
  std::vector<std::string> headings;
  std::ranges::transform(figures, std::back_inserter(headings), figure_name);
  write(job_csv_heading(headings));
  store.row_pages(jobs, figures,
                  [&](const std::vector<JobRow>& page) { write(job_csv_lines(page)); });
}

std::string jobs_as_text(const Settings& settings, Store& store, JobFilter filter) {
  using enum JobField;
  const bool has_limit = filter.limit.has_value();
  filter.limit = filter.limit.value_or(kMostJobsAsText + 1);
  const auto figures = figures_to_show(filter, {duration_s, nodes, pauses, findings});
  auto rows = store.list(filter, figures);
  if (rows.empty()) return "No jobs.\n";
  const bool cut = !has_limit && std::ssize(rows) > kMostJobsAsText;
  if (cut) rows.pop_back();
  std::vector<std::string> headings;
  for (const JobFigure& figure : figures) {
    const std::string unit = figure_unit(figure, settings.catalogue());
    headings.push_back(figure_name(figure) + (unit.empty() ? "" : " (" + unit + ")"));
  }
  return job_list_text(rows, headings, settings.zone()) +
         (cut ? fmt::format("These are the first {}; --limit or --csv gives more.\n", rows.size())
              : "");
}

}  // namespace

int jobs_command(const Settings& settings, const Operands& /*none*/) {
  const JobFilter filter = job_filter_from(settings);
  const bool wants_all = settings.has("json") || settings.has("csv");
  PublishedChoice choice;
  if (!chooses_jobs(filter) && filter.order.field == JobField::start && !filter.ascending)
    choice.newest = wants_all ? filter.limit : filter.limit.value_or(kMostJobsAsText + 1);
  const StoredJobs stored = open_with_published(settings, choice);
  Store& store = stored.all();
  note_mistyped_names(settings, filter, store);
  const auto jobs = wants_all ? store.search(filter) : std::vector<FoundJob>();
  const bool has_secrets = settings.text("json").value_or("-") != "-" && store.hold_secrets(jobs);
  write_tables(settings,
               {.json = [&](const Write& write) { write_jobs_json(store, jobs, write); },
                .csv = [&](const Write& write) { write_jobs_csv(store, filter, jobs, write); },
                .text = [&] { return jobs_as_text(settings, store, filter); },
                .json_readers = has_secrets ? Readers::owner : Readers::by_umask});
  return 0;
}

}  // namespace jobwarden
