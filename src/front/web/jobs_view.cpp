#include <algorithm>
#include <array>

#include "analysis/report/markup.hpp"
#include "front/web/frame.hpp"
#include "front/web/job_table.hpp"

namespace jobwarden {
namespace {

constexpr std::int64_t kJobsOnAPage = 50;
constexpr std::int64_t kMostPages = 200;

struct FurtherField {
  const char* name;
  const char* label;
  const char* example;
};

constexpr auto kFurtherFields =
    std::to_array<FurtherField>({{"user", "User", ""},
                                 {"project", "Project", ""},
                                 {"partition", "Partition", ""},
                                 {"cluster", "Cluster", ""},
                                 {"nodes", "Nodes", "n[01-16]"},
                                 {"tag", "Tag", "lr=0.1"},
                                 {"start", "From", "2026-03-01"},
                                 {"end", "Until", "2026-04-01"},
                                 {"where", "Tests", "gpu_utilization<30"},
                                 {"sort", "Sorted by", "kwh"}});

std::string filter_form(const Question& question) {
  const Fields& query = question.query;
  HtmlChoices states{{"", "Any"}};
  for (const auto name : state_name.names) states.emplace_back(name, in_plain_words(name, true));
  HtmlChoices findings{{"", "With or without"}, {"any", "With any"}, {"none", "With none"}};
  for (const Rule& rule : question.options.rules.list)
    findings.emplace_back(rule.name, in_plain_words(rule.name, true));
  std::string further;
  bool is_in_use = false;
  for (const auto& [name, label, example] : kFurtherFields) {
    further += html_input(query, name, label, example);
    is_in_use = is_in_use || (query.last(name) && std::string_view(name) != "sort");
  }
  return fmt::format(
      R"(<form action="./" role="search"><div class="fields">{}{}{}<button>Show</button>{}</div>
<details{}><summary>More filters</summary><div class="fields">{}</div></details>{}</form>)",
      html_input(query, "q", "Search", "An id, a name, a tag, a user or a project", "search"),
      html_select(query, "state", "State", states),
      html_select(query, "finding", "Findings", findings),
      query.address("").empty() ? "" : html_link("./", "Clear", "button"), is_in_use ? " open" : "",
      further,
      question.choices()("reverse") ? R"(<input type="hidden" name="reverse" value="1">)" : "");
}

std::string first_steps(const Visitor& visitor) {
  if (visitor.name)
    return R"(<div class="card empty"><h2>No jobs yet</h2><p>Submit a job to the scheduler as usual. It appears here within minutes of its start.</p></div>)";
  return R"(<div class="card empty"><h2>No jobs yet</h2><p>Put <b>jobwarden run</b> before a command, and it appears here as soon as it starts.</p>
<pre>jobwarden run -- python train.py</pre><p>Or bring a log that you already have.</p><pre>jobwarden import nvidia-smi.csv</pre></div>)";
}

std::string pager(const Fields& query, std::int64_t page, bool has_more) {
  const auto step = [&](std::int64_t to, const char* text) {
    return html_link(query.with("page", to == 1 ? "" : std::to_string(to)).address("./"), text,
                     "button");
  };
  std::string markup = page > 1 ? step(page - 1, "Previous") : "";
  if (page > 1 || has_more) markup += fmt::format("<small>Page {}</small>", page);
  if (has_more)
    markup +=
        page < kMostPages ? step(page + 1, "Next") : "<small>A filter reaches the rest.</small>";
  return "<span class=\"pager\">" + markup + "</span>";
}

}  // namespace

HttpResponse jobs_view(const Question& question) {
  using enum JobField;
  const Visitor& visitor = question.visit.visitor();
  const auto page_with = [&](const std::string& markup) {
    return framed_page(visitor, "./", "Jobs", "<header><h1>Jobs</h1></header>" + markup);
  };
  JobFilter filter;
  std::int64_t page = 1;
  try {
    filter = question.filter();
    page = question.count("page", 1, kMostPages);
  } catch (const Failure& failure) {
    if (failure.kind() != ErrorKind::refused) throw;
    // With the form, so that nothing has to be typed again.
    HttpResponse response = page_with(
        filter_form(question) + fmt::format(R"(<p class="finding warning" role="alert">{}</p>)",
                                            html_text(failure.what())));
    response.status = 400;
    return response;
  }
  filter.limit = page * kJobsOnAPage + 1;
  const auto found = question.store().search(filter);
  if (found.empty() && question.store().search(question.visit.confined({.limit = 1})).empty())
    return page_with(first_steps(visitor));

  const auto rest =
      std::span(found).subspan(std::min<std::size_t>(found.size(), (page - 1) * kJobsOnAPage));
  const auto figures =
      figures_to_show(filter, {duration_s, nodes, cpu_percent, gpu_percent, findings});
  std::vector<JobRow> rows;
  question.store().row_pages(rest.first(std::min<std::size_t>(rest.size(), kJobsOnAPage)), figures,
                             [&](std::vector<JobRow> all) { rows = std::move(all); });
  if (rows.empty()) {
    std::string said = "No job matches.";
    for (const auto& text : mistyped_names(filter, question.options.catalogue,
                                           question.options.rules, question.store()))
      said += fmt::format(" {}.", html_text(text));
    return page_with(fmt::format(R"({}<p class="card empty">{}</p>)", filter_form(question), said));
  }
  return page_with(
      filter_form(question) +
      fmt::format(
          R"(<form action="compare" id="chosen">{}<div class="controls"><button>Compare the chosen jobs</button>{}</div></form>)",
          job_table(question, {"Jobs", rows, figures, &filter}),
          pager(question.query, page, std::ssize(rest) > kJobsOnAPage)));
}

}  // namespace jobwarden
