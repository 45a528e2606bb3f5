#include "analysis/fetch/job_fetcher.hpp"

#include <algorithm>
#include <array>

#include "analysis/fetch/cpu_times.hpp"
#include "analysis/import/labelled_reader.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"

namespace jobwarden {
namespace {

/// For the sample before the job's start, and that after its end.
constexpr Duration kFetchMargin = std::chrono::minutes(5);
constexpr Duration kShortestPage = std::chrono::minutes(1);
/// Prometheus keeps what it could not pass on to another server for two hours, or four as an agent.
constexpr Duration kLongestLag = std::chrono::hours(6);
constexpr const char* kLeftOut =
    "nodes were left out, as several machines have their name; Prometheus's label `cluster` or "
    "--prometheus-labels must tell them apart";

/// These say who was on a node, and how far its samples go.
constexpr std::array kNoReadings{std::string_view("up"), kCpusOfCgroup, kJobOfGpu};

bool is_of_a_job(const Mapping& mapping, const Catalogue& catalogue) {
  const Metric* metric = catalogue.find(mapping.to.front());
  return mapping.to.front() == "job_cpu_us" || mapping.scope == Scope::job ||
         (metric != nullptr && metric->scope == Scope::job);
}

/// Every name that has a meaning, and whether its series are of jobs.
ByName<bool> names_to_fetch(const Catalogue& catalogue) {
  ByName<bool> names;
  for (const Mapping& listed : catalogue.mappings("prometheus")) {
    const auto mapping = catalogue.mapping_for("prometheus", listed.from);
    if (!mapping || mapping->to.empty()) continue;
    names[listed.from.substr(0, listed.from.find('#'))] = is_of_a_job(*mapping, catalogue);
    for (const std::string& addend : mapping->plus)
      names[addend] = is_of_a_job(*mapping, catalogue);
  }
  for (const Metric& metric : catalogue.metrics()) {
    if (!Catalogue::built_in().knows(metric.name))
      names.emplace(metric.name, metric.scope == Scope::job);
  }
  for (const std::string_view name : kNoReadings) entry(names, name) = false;
  names.erase(std::string(kCpuSeconds));
  return names;
}

/// That of node_exporter.
Duration scrape_interval(const std::vector<PrometheusSeries>& all) {
  const auto found = std::ranges::find_if(all, [](const PrometheusSeries& series) {
    return series.name().starts_with("node_") && series.points.size() > 1;
  });
  if (found == all.end()) return std::chrono::seconds(15);
  std::vector<Duration> steps;
  for (std::size_t at = 1; at < found->points.size(); ++at)
    steps.push_back(found->points[at].time - found->points[at - 1].time);
  const auto middle = steps.begin() + std::ssize(steps) / 2;
  std::ranges::nth_element(steps, middle);
  return std::min<Duration>(*middle, std::chrono::minutes(1));
}

}  // namespace

struct JobFetcher::Page {
  std::vector<PrometheusSeries> series;
  std::map<Time, int> cpus;
};

/// Turns one node's pages into its samples.
class JobFetcher::NodeReading {
 public:
  NodeReading(const Catalogue& catalogue, std::string node, Span job, std::shared_ptr<Shelf> shelf)
      : node_(std::move(node)),
        job_(job),
        import_(catalogue, TimeZone::utc()),
        tenancy_(catalogue, job) {
    import_.shelf = std::move(shelf);
  }

  void add(Page page) {
    for (const PrometheusSeries& series : page.series) note_times(series);
    for (const auto& [time, cpus] : page.cpus) note_cpus(time, cpus);
    tenancy_.read(page.series);
    LabelledReader reader(import_, node_);
    for (const PrometheusSeries& series : page.series) {
      if (std::ranges::count(kNoReadings, series.name()) == 0)
        add_series(series, node_, reader, "Prometheus");
    }
    page = {};
    reader.close();
    reader.finish();
  }

  FetchedNode finish() {
    FetchedNode node{std::move(import_.samples.nodes[node_]), cpus_, tenancy_.finish(),
                     import_.samples.warnings};
    node.samples.restarts = restarts_;
    return node;
  }

  Time first = Time::max();
  ByName<Time> last_by_instance;

 private:
  void note_times(const PrometheusSeries& series) {
    // A cgroup's series end with their job.
    if (series.name().starts_with("cgroup_")) return;
    first = std::min(first, series.points.front().time);
    Time& last = entry(last_by_instance, series.label("instance"));
    last = std::max(last, series.points.back().time);
  }

  /// The sums leap when CPUs come or go, as where a prolog turns SMT on.
  void note_cpus(Time time, int cpus) {
    if (latest_cpus_ != 0 && latest_cpus_ != cpus) restarts_.push_back(time);
    latest_cpus_ = cpus;
    if (time <= job_.end || cpus_ == 0) cpus_ = cpus;
  }

  std::string node_;
  Span job_;
  Import import_;
  TenancyReader tenancy_;
  int cpus_ = 0;
  int latest_cpus_ = 0;
  std::vector<Time> restarts_;
};

JobFetcher::JobFetcher(PrometheusApi& api, const Catalogue& catalogue, FetchedJob job)
    : api_(api), catalogue_(catalogue), job_(std::move(job)) {
  for (const auto& [name, is_of_jobs] : names_to_fetch(catalogue))
    (is_of_jobs ? names_of_jobs_ : names_of_nodes_).push_back(name);
}

Result<JobFetcher::Page> JobFetcher::fetch_page(const NodeTargets& targets, Span span) {
  const auto is_own = std::bind_front(&NodeTargets::owns, &targets);
  const auto named = [&](const std::vector<std::string>& names) {
    return fmt::format(R"({},{},step="",task="")", matcher("__name__", any_of_these(names)),
                       targets.matchers());
  };
  auto all = api_.stored_samples(named(names_of_nodes_), span);
  if (!all) return tl::unexpected(all.error());
  // Outside the job, its id is that of another attempt.
  const Span own{std::max(span.start, job_.span.start), std::min(span.end, job_.span.end)};
  if (!job_.ids.empty() && !names_of_jobs_.empty() && own.start < own.end) {
    auto more = api_.stored_samples(
        named(names_of_jobs_) + "," + matcher("jobid", any_of_these(job_.ids)), own);
    if (!more) return tl::unexpected(more.error());
    std::ranges::move(*more, std::back_inserter(*all));
  }
  std::erase_if(*all, std::not_fn(is_own));
  auto cpu = fetch_cpu_times(api_, targets.matchers(), span, scrape_interval(*all), is_own);
  if (!cpu) return tl::unexpected(cpu.error());
  std::ranges::move(cpu->by_mode, std::back_inserter(*all));
  return Page{*std::move(all), std::move(cpu->cpus)};
}

bool JobFetcher::read_pages(const NodeTargets& targets, NodeReading& reading) {
  using std::chrono::seconds;
  const Time end = std::chrono::ceil<seconds>(job_.span.end + kFetchMargin);
  for (Time from = std::chrono::floor<seconds>(job_.span.start - kFetchMargin); from < end;) {
    const Span span{from, std::min(from + page_length_, end)};
    auto page = fetch_page(targets, span);
    if (!page) {
      if (page.error().kind != ErrorKind::refused || span.length() <= kShortestPage)
        throw Failure(page.error());
      page_length_ = std::chrono::ceil<seconds>(span.length() / 2);
      continue;
    }
    if (targets.are_several_machines(page->series)) return false;
    reading.add(*std::move(page));
    from = span.end;
  }
  return true;
}

/// A target's samples arrive in their order. So a gap is final once there is a later one, and a
/// target that is down still has `up`.
void JobFetcher::require_caught_up(const std::string& node, const NodeTargets& targets,
                                   const ByName<Time>& last_by_instance) {
  const Span job = job_.span;
  std::vector<std::string> doubtful;
  for (const auto& [instance, last] : last_by_instance) {
    if (last < job.end)
      doubtful.push_back(targets.matchers() + "," + matcher("instance", instance, "="));
  }
  if (doubtful.empty() && !last_by_instance.empty()) return;
  server_has_caught_up_ = server_has_caught_up_ || api_.has_caught_up_with(job.end);
  if (!server_has_caught_up_)
    throw Failure("Prometheus has no samples from after the job's end yet");
  const Time now = wall_now();
  if (now > job.end + kLongestLag) return;
  if (last_by_instance.empty() &&
      api_.has_scraped(targets.matchers(), {job.start - kLongestLag, job.start}))
    doubtful.push_back(targets.matchers());
  for (const std::string& matchers : doubtful) {
    if (api_.has_scraped(matchers, {job.end, now})) continue;
    throw Failure(
        "Prometheus's samples of {} do not reach the job's end yet; they are awaited until {}",
        printable(node), format_utc(job.end + kLongestLag));
  }
}

FetchedNode JobFetcher::fetch(const std::string& node, const std::shared_ptr<Shelf>& shelf,
                              bool has_namesake) {
  NodeTargets targets(api_, node, job_.span);
  std::unique_ptr<NodeReading> reading;
  const auto read = [&] {
    reading = std::make_unique<NodeReading>(catalogue_, node, job_.span, shelf);
    return read_pages(targets, *reading);
  };
  has_namesake = has_namesake || !read();
  if (has_namesake) {
    targets.narrow_to(job_.cluster);
    if (job_.cluster.empty() || !read()) return {.warnings = {kLeftOut}};
  }
  if (job_.needs_its_end) require_caught_up(node, targets, reading->last_by_instance);
  if (has_namesake && reading->last_by_instance.empty()) return {.warnings = {kLeftOut}};
  FetchedNode fetched = reading->finish();
  if (reading->first <= job_.span.start) return fetched;
  if (!server_reaches_back_) server_reaches_back_ = api_.reaches_back_to(job_.span.start);
  if (!*server_reaches_back_)
    fetched.warnings.emplace_back("Prometheus's samples do not reach back to the job's start");
  return fetched;
}

}  // namespace jobwarden
