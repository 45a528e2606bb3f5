#include "analysis/fetch/prometheus_api.hpp"

#include <array>
#include <thread>

#include "analysis/input/input.hpp"
#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "model/samples/label_text.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;

constexpr std::array kRestsBeforeTries{0ms, 200ms, 1000ms};
// A queue of jobs should not each wait for the same time-outs.
constexpr Duration kOutageMemory = 10s;
constexpr Duration kLookBack = 5min;

struct Reply {
  PrometheusApi::Answer answer;
  bool may_pass = false;
};

std::string epoch_seconds(Time time) {
  return fmt::format("{:.3f}", to_seconds(time.time_since_epoch()));
}

std::string_view advice_for(long status) {
  if (status == 401 || status == 403) return "; check the credentials";
  return status / 100 == 3 || status == 404 ? "; check the URL" : "";
}

/// A proxy's page is never shown, as it may repeat the request's headers.
Reply understand(const HttpAnswer& http) {
  if (http.is_too_large) return {because(ErrorKind::refused, "the answer is too large")};
  const bool is_busy = http.status == 408 || http.status == 429 || http.status >= 500;
  std::vector<PrometheusSeries> all;
  PrometheusVerdict verdict;
  try {
    Input input("the answer", [rest = std::string_view(http.body)](std::span<char> room) mutable {
      const std::size_t count = rest.copy(room.data(), room.size());
      rest.remove_prefix(count);
      return count;
    });
    verdict = read_prometheus_series(input, [&](auto series) { all.push_back(std::move(series)); });
  } catch (const Failure&) {
    return {because("the answer has the status {}, and is not one of its API{}", http.status,
                    advice_for(http.status)),
            is_busy || http.status == 200};
  }
  constexpr std::size_t kLongest = 300;
  const auto shown = [](const std::string& text) {
    return printable(without_passwords(text).substr(0, kLongest));
  };
  if (verdict.error || http.status != 200) {
    const bool asks_too_much = http.status == 422 || verdict.error_type == "timeout";
    return {because(asks_too_much ? ErrorKind::refused : ErrorKind::broken, "status {}: {}{}",
                    http.status, shown(verdict.error.value_or("")), advice_for(http.status)),
            is_busy && !asks_too_much};
  }
  if (!verdict.warnings.empty())
    return {because("the answer may be partial: {}", shown(verdict.warnings.front())), true};
  return {std::move(all)};
}

}  // namespace

PrometheusApi::PrometheusApi(const PrometheusSettings& settings)
    : client_(settings.server), labels_(trim(settings.labels)) {
  if (labels_.starts_with('{') && labels_.ends_with('}'))
    labels_ = labels_.substr(1, labels_.size() - 2);
}

std::string PrometheusApi::selector(std::string_view matchers) const {
  return fmt::format("{{{}{}{}}}", matchers, labels_.empty() ? "" : ",", labels_);
}

PrometheusApi::Answer PrometheusApi::ask(std::string_view path, const HttpClient::Form& form) {
  if (monotonic_now() < outage_until_) return tl::unexpected(outage_);
  for (const auto rest : kRestsBeforeTries) {
    std::this_thread::sleep_for(rest);
    const auto http = client_.post(path, form);
    Reply reply = http ? understand(*http) : Reply{tl::unexpected(http.error()), true};
    if (reply.answer) return std::move(reply.answer);
    outage_ = reply.answer.error();
    outage_.message = fmt::format("Prometheus at {}: {}", client_.name(), outage_.message);
    if (!reply.may_pass) return tl::unexpected(outage_);
  }
  outage_until_ = monotonic_now() + kOutageMemory;
  return tl::unexpected(outage_);
}

PrometheusApi::Answer PrometheusApi::query(const std::string& expression, Time time) {
  return ask("/api/v1/query", {{"query", expression}, {"time", epoch_seconds(time)}});
}

PrometheusApi::Answer PrometheusApi::query_range(const std::string& expression, Span span,
                                                 std::chrono::seconds step) {
  constexpr int kMostSteps = 10'000;
  step = std::max({step, 1s, std::chrono::ceil<std::chrono::seconds>(span.length() / kMostSteps)});
  return ask("/api/v1/query_range",
             {{"query", expression},
              {"start", epoch_seconds(span.end - span.length() / step * step)},
              {"end", epoch_seconds(span.end)},
              {"step", std::to_string(step.count())}});
}

PrometheusApi::Answer PrometheusApi::stored_samples(std::string_view matchers, Span span) {
  auto answer = query(selector(matchers) + range_of(span), span.end);
  if (!answer) return answer;
  // Version 2 includes the start, and version 3 does not.
  for (PrometheusSeries& series : *answer)
    std::erase_if(series.points, [&](const auto& point) { return point.time <= span.start; });
  std::erase_if(*answer, [](const auto& series) { return series.points.empty(); });
  return answer;
}

bool PrometheusApi::has_scraped(std::string_view matchers, Span span) {
  if (span.end <= span.start) return false;
  // Some sites do not pass `up` on to the server that keeps their samples.
  const auto count = [&](std::string_view name) {
    const std::string all =
        matcher("__name__", name, "=") + (matchers.empty() ? "" : ",") + std::string(matchers);
    return fmt::format("count(last_over_time({}{}))", selector(all), range_of(span));
  };
  return !or_throw(query(count("up") + " or " + count("node_memory_MemTotal_bytes"), span.end))
              .empty();
}

// Both ask about a few minutes first, which is cheap and nearly always enough.
bool PrometheusApi::has_caught_up_with(Time time) {
  const Time now = wall_now();
  return has_scraped("", {std::max(time, now - kLookBack), now}) ||
         has_scraped("", {time, std::min(time + kLookBack, now)}) || has_scraped("", {time, now});
}

bool PrometheusApi::reaches_back_to(Time time) {
  return has_scraped("", {time - kLookBack, time}) || has_scraped("", {time - 24h, time});
}

std::string any_of_these(const std::vector<std::string>& texts) {
  std::string pattern;
  for (const std::string& text : texts) {
    if (&text != texts.data()) pattern += '|';
    for (const char c : text) {
      if (std::string_view(R"(\.+*?()|[]{}^$)").find(c) != std::string_view::npos) pattern += '\\';
      pattern += c;
    }
  }
  return pattern;
}

std::string matcher(std::string_view label, std::string_view pattern, std::string_view how) {
  return fmt::format("{}{}{}", label, how, quoted_label(pattern));
}

std::string range_of(Span span) {
  return fmt::format("[{}s]",
                     std::max(1s, std::chrono::ceil<std::chrono::seconds>(span.length())).count());
}

}  // namespace jobwarden
