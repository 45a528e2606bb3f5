#include "analysis/import/prometheus.hpp"

#include <algorithm>

#include "analysis/import/labelled_reader.hpp"
#include "analysis/input/json_input.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

constexpr LabelledKind kPrometheus{
    .mappings = "prometheus",
    .counts_are_doubles = true,
    .why_conflict = "does the file mix several jobs, or exporters that give the same metric?"};

/// The name and the node are labels too.
void settle_labels(LabelledLine& line) {
  if (const auto name = line.take_label({"__name__"}); !name.empty()) line.measurement = name;
  std::string_view instance = line.take_label({"instance"});
  if (const auto colon = instance.rfind(':'); !instance.ends_with(']'))
    instance = instance.substr(0, colon);
  // In a container, an exporter's own idea of its host is the container's name.
  const std::string_view host = line.take_label({"Hostname", "hostname", "host"});
  const bool is_address = instance == "localhost" || instance.starts_with('[') ||
                          instance.find_first_not_of("0123456789.") == std::string_view::npos;
  if (instance == "localhost" || instance == "127.0.0.1" || instance == "[::1]") instance = {};
  line.node = is_address && !host.empty() ? host : instance;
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

void take_series(const Json& series, LabelledReader& reader, const std::string& file) {
  LabelledLine line;
  for (const auto& label : series.at("metric").get_ref<const Json::object_t&>())
    line.labels.push_back({label.first, label.second.get_ref<const std::string&>()});
  settle_labels(line);
  if (line.measurement.empty())
    throw Failure("a series has no name; ask for the metrics themselves, without rate() or sum()");
  const auto take_point = [&](const Json& point) {
    const std::string time = fmt::format("{:.3f}", point.at(0).get<double>());
    line.time = time;
    line.fields = {{"value", point.at(1).get_ref<const std::string&>()}};
    reader.add(kPrometheus, line, file);
  };
  if (series.contains("value")) take_point(series["value"]);
  std::ranges::for_each(list_in(series, "values"), take_point);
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

void read_prometheus_answers(Input& input, LabelledReader& reader) {
  bool has_series = false;
  const JsonItems series{
      [](JsonPath path) { return path.size() == 3 && path[0] == "data" && path[1] == "result"; },
      [&](JsonPath /*path*/, const Json& one) {
        has_series = true;
        take_series(one, reader, input.name());
        return false;
      }};
  read_json(input, series, [](const Json& answer) {
    if (const auto error = text_of(answer, "error"))
      throw Failure("Prometheus answered with an error: {}", excerpt(*error));
    if (!answer.contains("data") || !answer["data"].contains("result"))
      throw Failure("expected an answer of /api/v1/query or /api/v1/query_range");
  });
  if (!has_series) throw Failure("{}: the query has matched no series", input.name());
}

}  // namespace jobwarden
