#include "analysis/findings/node_ranking.hpp"
#include "analysis/report/json.hpp"
#include "analysis/report/node_table.hpp"
#include "front/cli/commands.hpp"
#include "front/cli/job_choice.hpp"
#include "front/cli/showing.hpp"
#include "front/cli/store_access.hpp"

namespace jobwarden {

int nodes_command(const Settings& settings, const Operands& /*none*/) {
  constexpr std::size_t kMostNodesAsText = 20;
  NodeRanking ranking = rank_nodes(
      recover_and_open(settings, {}).all().nodes(job_scope_from(settings)), settings.node_types());
  const auto limit = settings.count("limit");
  const std::string text = nodes_text(ranking, limit.value_or(kMostNodesAsText), settings.zone());
  if (limit && *limit < std::ssize(ranking.nodes)) ranking.nodes.resize(*limit);
  write_tables(settings, {.json = [&](const Write& write) { write(to_json(ranking)); },
                          .csv = [&](const Write& write) { write(nodes_csv(ranking)); },
                          .text = [&] { return std::string(text); }});
  return 0;
}

}  // namespace jobwarden
