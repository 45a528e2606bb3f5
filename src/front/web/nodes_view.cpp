#include <algorithm>
#include <array>
#include <cmath>

#include "analysis/findings/node_ranking.hpp"
#include "analysis/report/health_text.hpp"
#include "analysis/report/markup.hpp"
#include "analysis/report/node_table.hpp"
#include "base/core/text.hpp"
#include "front/web/frame.hpp"
#include "front/web/job_table.hpp"

namespace jobwarden {
namespace {

/// What the grid can be coloured by. A figure's level is the number of steps that it reaches.
struct Colouring {
  std::string_view name;
  std::string_view title;
  std::string_view unit;
  std::optional<double> (*figure)(const NodeStanding&);
  std::array<double, 4> steps;
};

constexpr auto kColourings = std::to_array<Colouring>({
    {"heat",
     "Heat",
     "°C over its peers",
     [](const NodeStanding& node) { return node.whole.excess_heat_c; },
     {3, 5, 8, 12}},
    {"use",
     "Use",
     "% busy in its jobs",
     [](const NodeStanding& node) { return node.use_percent; },
     {20, 40, 60, 80}},
    {"faults",
     "Faults",
     "GPU faults",
     [](const NodeStanding& node) { return std::optional<double>(node.whole.faults); },
     {1, 2, 3, 5}},
    {"failures",
     "Failed jobs",
     "% of its jobs failed",
     [](const NodeStanding& node) {
       return std::optional(100 * static_cast<double>(node.failed_jobs) /
                            static_cast<double>(node.jobs));
     },
     {15, 30, 50, 75}},
});

std::string jobs_on(const NodeStanding& node) {
  return Fields{{"nodes", node.name}, {"cluster", node.cluster}}.address("./");
}

std::string node_square(const NodeStanding& node, const Colouring& colouring, bool is_silent,
                        bool has_name) {
  const auto value = colouring.figure(node);
  const auto level =
      std::ranges::count_if(colouring.steps, [&](double step) { return value >= step; });
  const std::string words = html_text(
      fmt::format("{}: {}{}", node.name,
                  value ? fmt::format("{} {}", std::lround(*value), colouring.unit) : "no data",
                  is_silent ? "; its agent is silent" : ""));
  // Thousands of stops would trap the keyboard, which has the table below.
  return fmt::format(
      R"(<a href="{0}" class="{1}{2}" title="{3}"{4}>{5}</a>)", html_value(jobs_on(node)),
      value ? fmt::format("level-{}", level) : "unseen-level", is_silent ? " silent" : "", words,
      has_name ? fmt::format(" aria-label=\"{}\"", words) : R"( tabindex="-1" aria-hidden="true")",
      has_name ? html_text(split(node.name, '.').front(), 20) : "");
}

std::string machine_grid(const Question& question, const NodeRanking& ranking,
                         const std::set<std::string>& silent) {
  constexpr std::size_t kMostNamed = 96;
  const auto* colouring =
      std::ranges::find(kColourings, question.query.last("colour").value_or(""), &Colouring::name);
  // A machine without GPUs has no heat to show.
  if (colouring == kColourings.end())
    colouring = &kColourings.at(std::ranges::any_of(ranking.nodes,
                                                    [](const NodeStanding& node) {
                                                      return node.whole.excess_heat_c.has_value();
                                                    })
                                    ? 0
                                    : 1);
  std::map<std::pair<std::string, std::string>, std::vector<const NodeStanding*>> by_type;
  for (const NodeStanding& node : ranking.nodes)
    by_type[{node.cluster, node.type}].push_back(&node);

  std::string markup = "<div class=\"controls\">";
  for (const Colouring& one : kColourings)
    markup += html_switch(question.query.with("colour", std::string(one.name)).address("nodes"),
                          one.title, &one == colouring);
  markup += fmt::format("</div><div class=\"card machine by-{}\">", colouring->name);
  const bool has_names = ranking.nodes.size() <= kMostNamed;
  for (auto& [type, nodes] : by_type) {
    std::ranges::sort(nodes, {}, [](const NodeStanding* node) {
      return std::pair(node->name.size(), std::string_view(node->name));
    });
    markup += fmt::format("<p><b>{}</b> <small>{}, {}</small></p><div class=\"squares{}\">",
                          html_text(type.second), html_text(type.first),
                          counted(nodes.size(), "node"), has_names ? " named" : "");
    for (const NodeStanding* node : nodes)
      markup += node_square(*node, *colouring, silent.contains(node->name), has_names);
    markup += "</div>";
  }
  markup += fmt::format("<p class=\"key\">{}: <i class=\"level-0\"></i>below {}", colouring->unit,
                        colouring->steps.front());
  for (std::size_t at = 0; at < colouring->steps.size(); ++at)
    markup += fmt::format("<i class=\"level-{}\"></i>from {}", at + 1, colouring->steps.at(at));
  return markup +
         R"(<i class="unseen-level"></i>no data<i class="silent"></i>silent agent</p></div>)";
}

std::string worst_nodes(const NodeRanking& ranking) {
  constexpr std::size_t kMostRanked = 20;
  const TableRow headings = node_headings();
  std::string heads = "<th>Node<th class=\"text\">Type";
  for (const std::string& heading : std::span(headings).subspan(2)) heads += "<th>" + heading;
  std::string rows;
  for (const NodeStanding& node :
       std::span(ranking.nodes).first(std::min(ranking.nodes.size(), kMostRanked))) {
    const TableRow cells = node_cells(node);
    rows += fmt::format("<tr><th scope=\"row\">{}<td class=\"text\">{}",
                        html_link(jobs_on(node), node.name), html_text(node.type, kWidestCell));
    for (const std::string& cell : std::span(cells).subspan(2)) rows += "<td>" + cell;
    rows += "<td class=\"text concerns\">";
    for (const std::string& concern : node.concerns)
      rows += fmt::format("<div>{}</div>", html_text(concern));
  }
  return html_table("Nodes, the worst first", heads + "<th class=\"text\">What stands out", rows);
}

std::string health_cards(const Health& health) {
  std::string markup = health.problems.empty() ? R"(<p class="finding fine">All is well.</p>)" : "";
  for (const std::string& problem : health.problems)
    markup += fmt::format(R"(<p class="finding critical">{}</p>)", html_text(problem));
  markup += "<dl class=\"card\">";
  for (const auto& [label, words] : health_in_words(health))
    markup += fmt::format("<dt>{}<dd>{}", label, html_text(words));
  return markup + "</dl>";
}

std::string idling_jobs(const Question& question) {
  const std::vector<JobFigure> figures{{JobField::gpus}};
  const auto rows = question.store().list(question.visit.confined({.state = JobState::running,
                                                                   .finding = "idle_gpu",
                                                                   .order = figures.front(),
                                                                   .limit = 20}),
                                          figures);
  return rows.empty() ? "<p class=\"card\">There are none.</p>"
                      : job_table(question, {"Running jobs with idle GPUs", rows, figures});
}

}  // namespace

HttpResponse nodes_view(const Question& question) {
  if (!question.visit.visitor().sees_all) throw Failure(ErrorKind::not_found, "no such page");
  const PortalOptions& options = question.options;
  const JobFilter scope = question.visit.confined(job_scope_in(question.choices(), options.zone));
  std::string markup = "<header><h1>Nodes and health</h1></header>";
  std::set<std::string> silent;
  if (!scope.viewer) {
    question.visit.in_cluster_store([&](SqlConnection& store) {
      const Health health = examine_health(store, options.health);
      for (const auto& agent : health.silent_agents) silent.insert(agent.node);
      markup += health_cards(health);
    });
  }
  markup += html_section("Running jobs with idle GPUs", idling_jobs(question));
  const NodeRanking ranking = rank_nodes(question.store().nodes(scope), options.node_types);
  if (ranking.nodes.empty()) {
    markup += html_section("The machine",
                           "<p class=\"card\">A node appears here once a job has run on it.</p>");
  } else {
    markup += html_section(fmt::format("The machine, from {} to {}",
                                       options.zone.format(ranking.period.start, "%Y-%m-%d"),
                                       options.zone.format(ranking.period.end, "%Y-%m-%d")),
                           machine_grid(question, ranking, silent)) +
              html_section("Nodes, the worst first", worst_nodes(ranking));
  }
  return framed_page(question.visit.visitor(), "nodes", "Nodes and health", markup);
}

}  // namespace jobwarden
