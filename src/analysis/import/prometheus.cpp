#include "analysis/import/prometheus.hpp"

#include <algorithm>
#include <cmath>

#include "analysis/import/labelled_reader.hpp"
#include "analysis/input/json_input.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr LabelledKind kPrometheus{
    .mappings = "prometheus",
    .counts_are_doubles = true,
    .why_conflict = "does the file mix several jobs, or exporters that give the same metric?"};

std::string_view without_port(std::string_view instance) {
  return instance.ends_with(']') ? instance : instance.substr(0, instance.rfind(':'));
}

/// The name and the node are labels too.
void settle_labels(LabelledLine& line) {
  if (const auto name = line.take_label({"__name__"}); !name.empty()) line.measurement = name;
  const std::string_view instance = without_port(line.take_label({"instance"}));
  // In a container, an exporter's own idea of its host is the container's name.
  const std::string_view host = line.take_label({"Hostname", "hostname", "host"});
  line.node = is_loopback(instance) || (is_address(instance) && !host.empty()) ? host : instance;
}

LabelledLine line_of(const PrometheusSeries& series) {
  LabelledLine line;
  for (const auto& [key, value] : series.labels) line.labels.push_back({key, value});
  settle_labels(line);
  return line;
}

Result<std::string_view> take_quoted(std::string_view& rest, LabelledLine& line) {
  std::size_t end = 1;
  bool has_escapes = false;
  for (; end < rest.size() && rest[end] != '"'; ++end) {
    if (rest[end] != '\\') continue;
    has_escapes = true;
    ++end;
  }
  if (!rest.starts_with('"') || end >= rest.size())
    return because("expected a label's value in quotes, found {}", excerpt(rest));
  const std::string_view quoted = rest.substr(1, end - 1);
  rest.remove_prefix(end + 1);
  if (!has_escapes) return quoted;
  std::string plain;
  for (std::size_t at = 0; at < quoted.size(); ++at) {
    const bool is_escaped = quoted[at] == '\\';
    if (is_escaped) ++at;
    plain += is_escaped && quoted[at] == 'n' ? '\n' : quoted[at];
  }
  return line.keep(std::move(plain));
}

Result<void> take_labels(std::string_view& rest, LabelledLine& line) {
  while (true) {
    while (rest.starts_with(',') || rest.starts_with(' ')) rest.remove_prefix(1);
    if (rest.starts_with('}')) break;
    // Names that are more than ASCII words are in quotes, and a metric's is then among the labels.
    const bool is_quoted = rest.starts_with('"');
    const auto key = is_quoted ? take_quoted(rest, line) : rest.substr(0, rest.find('='));
    if (!key) return tl::unexpected(key.error());
    if (!is_quoted) rest.remove_prefix(key->size());
    if (!rest.starts_with('=')) {
      if (!is_quoted) return because("expected a label such as gpu=\"0\", found {}", excerpt(*key));
      line.measurement = *key;
      continue;
    }
    rest.remove_prefix(1);
    const auto value = take_quoted(rest, line);
    if (!value) return tl::unexpected(value.error());
    line.labels.push_back({*key, *value});
  }
  rest.remove_prefix(1);
  return {};
}

class PrometheusText final : public LabelledFormat {
 public:
  const LabelledKind& kind() const override { return kPrometheus; }
  std::unique_ptr<LabelledFormat> clone() const override { return prometheus_format(); }

  Result<void> split(std::string_view text, LabelledLine& line) override {
    std::string_view rest = trim(text);
    if (rest.starts_with('#')) return {};
    // No name starts with a digit, so this is what `date` printed before a scrape.
    if (rest.front() >= '0' && rest.front() <= '9') {
      line.time = rest;
      return {};
    }
    const auto ends_name = [](char c) { return c == '{' || c == ' ' || c == '\t'; };
    line.measurement = {rest.begin(), std::ranges::find_if(rest, ends_name)};
    rest = trim(rest.substr(line.measurement.size()));
    if (rest.starts_with('{')) {
      rest.remove_prefix(1);
      if (auto taken = take_labels(rest, line); !taken) return taken;
    }
    rest = trim(rest.substr(0, rest.find('#')));  // OpenMetrics may add an exemplar.
    const std::string_view value(rest.begin(), std::ranges::find_if(rest, ends_name));
    settle_labels(line);
    if (value.empty() || line.measurement.empty())
      return because("expected a metric and its value, found {}", excerpt(text));
    line.fields.push_back({"value", value});
    line.time = trim(rest.substr(value.size()));
    return {};
  }
};

PrometheusSeries series_in(const Json& json) {
  PrometheusSeries series;
  for (const auto& [key, value] : json.at("metric").get_ref<const Json::object_t&>())
    series.labels.emplace(key, value.get_ref<const std::string&>());
  const auto take_point = [&](const Json& point) {
    const auto seconds = point.at(0).get<double>();
    if (seconds < 0 || seconds > to_seconds(kPlausibleTimes.length()))
      throw Failure("expected a time in seconds since 1970, found {}", seconds);
    series.points.push_back({time_of_sample(seconds), point.at(1).get_ref<const std::string&>()});
  };
  if (json.contains("value")) take_point(json["value"]);
  std::ranges::for_each(list_in(json, "values"), take_point);
  return series;
}

}  // namespace

bool is_prometheus_line(std::string_view line) {
  if (line.starts_with("# TYPE ") || line.starts_with("# HELP ")) return true;
  LabelledLine parts;
  return line.find("=\"") != std::string_view::npos && line.find('{') != std::string_view::npos &&
         PrometheusText().split(line, parts) && !parts.fields.empty() &&
         parse_number<double>(parts.fields.front().value);
}

std::unique_ptr<LabelledFormat> prometheus_format() { return std::make_unique<PrometheusText>(); }

bool is_prometheus_answer(std::string_view start) {
  const auto has = [&](std::string_view key) { return start.find(key) != std::string_view::npos; };
  return has("\"resultType\"") || has("\"errorType\"") || has("\"__name__\"");
}

bool is_loopback(std::string_view host) {
  return host == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

bool is_address(std::string_view host) {
  return host == "localhost" || host.starts_with('[') ||
         host.find_first_not_of("0123456789.") == std::string_view::npos;
}

Time time_of_sample(double seconds) {
  return Time(std::chrono::milliseconds(std::llround(seconds * 1000)));
}

std::string_view PrometheusSeries::label(std::string_view key) const {
  const auto found = labels.find(key);
  return found == labels.end() ? std::string_view() : found->second;
}

std::string_view PrometheusSeries::host() const { return without_port(label("instance")); }

std::string_view PrometheusSeries::node() const { return line_of(*this).node; }

PrometheusVerdict read_prometheus_series(Input& input,
                                         const std::function<void(PrometheusSeries)>& visit) {
  const JsonItems series{
      [](JsonPath path) { return path.size() == 3 && path[0] == "data" && path[1] == "result"; },
      [&](JsonPath /*path*/, const Json& one) {
        visit(series_in(one));
        return false;
      }};
  PrometheusVerdict verdict;
  read_json(input, series, [&](const Json& answer) {
    if (const auto error = text_of(answer, "error")) {
      verdict.error = error;
      verdict.error_type = text_of(answer, "errorType").value_or("");
      return;
    }
    if (!answer.contains("data") || !answer["data"].contains("result"))
      throw Failure("expected an answer of /api/v1/query or /api/v1/query_range");
    for (const Json& warning : list_in(answer, "warnings"))
      verdict.warnings.push_back(warning.get<std::string>());
    // VictoriaMetrics's way of saying it.
    if (answer.contains("isPartial") && answer["isPartial"] == true)
      verdict.warnings.emplace_back("isPartial is set");
  });
  return verdict;
}

void add_series(const PrometheusSeries& series, std::string_view node, LabelledReader& reader,
                const std::string& file) {
  LabelledLine line = line_of(series);
  if (line.measurement.empty())
    throw Failure("a series has no name; ask for the metrics themselves, without rate() or sum()");
  line.node = node;
  for (const auto& point : series.points) {
    const auto millis = point.time.time_since_epoch() / std::chrono::milliseconds(1);
    const std::string time = fmt::format("{}.{:03}", millis / 1000, millis % 1000);
    line.time = time;
    line.fields = {{"value", point.value}};
    reader.add(kPrometheus, line, file);
  }
}

std::vector<std::string> read_prometheus_answers(Input& input, LabelledReader& reader) {
  bool has_series = false;
  auto verdict = read_prometheus_series(input, [&](const PrometheusSeries& series) {
    has_series = true;
    add_series(series, series.node(), reader, input.name());
  });
  if (verdict.error) {
    throw Failure("{}: Prometheus answered with an error: {}", input.name(),
                  excerpt(*verdict.error));
  }
  if (!has_series) throw Failure("{}: the query has matched no series", input.name());
  for (std::string& warning : verdict.warnings)
    warning = fmt::format("{}: the answer may be partial: {}", input.name(), excerpt(warning));
  return verdict.warnings;
}

}  // namespace jobwarden
