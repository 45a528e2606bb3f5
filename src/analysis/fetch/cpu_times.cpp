#include "analysis/fetch/cpu_times.hpp"

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

using Modes = ByName<PrometheusSeries>;

/// From the time of each evaluation that saw a new scrape, to the time of that scrape.
std::map<Time, Time> new_scrapes(const PrometheusSeries& times, Span span) {
  std::map<Time, Time> scrapes;
  Time last = span.start;
  for (const auto& [evaluated, text] : times.points) {
    const Time scraped = time_of_sample(parse_number<double>(text).value_or(0));
    if (scraped <= last) continue;
    last = scraped;
    scrapes.emplace(evaluated, scraped);
  }
  return scrapes;
}

void add_target(Modes modes, Span span, CpuTimes& cpu) {
  const auto scrapes = new_scrapes(modes["time"], span);
  modes.erase("time");
  for (auto& [mode, series] : modes) {
    std::erase_if(series.points, [&](const auto& point) { return !scrapes.contains(point.time); });
    for (auto& point : series.points) point.time = scrapes.at(point.time);
    if (mode == "cpus") {
      for (const auto& [time, count] : series.points)
        cpu.cpus[time] = parse_number<int>(count).value_or(0);
    } else if (!series.points.empty()) {
      series.labels["__name__"] = kCpuSeconds;
      cpu.by_mode.push_back(std::move(series));
    }
  }
}

}  // namespace

Result<CpuTimes> fetch_cpu_times(PrometheusApi& api, const std::string& matchers, Span span,
                                 Duration step,
                                 const std::function<bool(const PrometheusSeries&)>& is_wanted) {
  const auto select = [&](std::string_view more) {
    return fmt::format("{}{}", kCpuSeconds, api.selector(matchers + std::string(more)));
  };
  auto answer = api.query_range(
      fmt::format(R"(sum without (cpu) ({}))"
                  R"( or label_replace(count without (cpu) ({}), "mode", "cpus", "", ""))"
                  R"( or label_replace(max without (cpu) (timestamp({})), "mode", "time", "", ""))",
                  select(""), select(R"(,mode="idle")"), select(R"(,mode="idle",cpu="0")")),
      span, std::chrono::round<std::chrono::seconds>(step));
  if (!answer) return tl::unexpected(answer.error());
  std::map<ByName<std::string>, Modes> by_target;
  for (PrometheusSeries& series : *answer) {
    if (!is_wanted(series)) continue;
    auto target = series.labels;
    const std::string mode(series.label("mode"));
    target.erase("mode");
    by_target[target][mode] = std::move(series);
  }
  CpuTimes cpu;
  for (auto& [target, modes] : by_target) add_target(std::move(modes), span, cpu);
  return cpu;
}

}  // namespace jobwarden
