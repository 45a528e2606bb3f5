#include "storage/store/forget_reports.hpp"

namespace jobwarden {
namespace {

/// Texts of ours that can quote a path or a file's name.
constexpr auto kQuotingColumns =
    std::to_array<std::pair<const char*, const char*>>({{"job_warning", "message"},
                                                        {"unavailable_metric", "reason"},
                                                        {"job_finding", "message"},
                                                        {"job_finding", "action"}});

std::size_t anonymize_reports(SqlConnection& store, const std::string& name) {
  // The engines' functions that find a text have different names.
  for (const auto& [table, column] : kQuotingColumns) {
    store.query(fmt::format("UPDATE {0} SET {1} = 'this text was removed with the owner''s name'"
                            " WHERE job_key IN (SELECT job_key FROM job WHERE user_name = $1)"
                            " AND replace({1}, $1, '') <> {1}",
                            table, column),
                name);
  }
  store.query(
      "UPDATE job SET job_id = 'anonymous-' || job_key WHERE user_name = $1"
      " AND scheduled_key IS NULL AND replace(job_id, $1, '') <> job_id",
      name);
  for (const auto kind : cause_name.names) {
    store.query("UPDATE job SET cause_text = $3 WHERE user_name = $1 AND cause_kind = $2", name,
                kind, plain_cause(cause_name.parse(kind).value_or(CauseKind::signal)).text);
  }
  return store
      .query(
          "UPDATE job SET user_name = NULL, project = nullif(project, $1), job_name = NULL,"
          " command = NULL, tags = '', cause_message = NULL, checkpoint_path = NULL"
          " WHERE user_name = $1",
          name)
      .count();
}

}  // namespace

std::size_t forget_reports(SqlConnection& store, const std::string& name, Forgetting how) {
  store.query("DELETE FROM project_leader WHERE user_name = $1", name);
  store.query("DELETE FROM mailed_job WHERE user_name = $1", name);
  if (how == Forgetting::name_only) return anonymize_reports(store, name);
  return store.query("DELETE FROM job WHERE user_name = $1", name).count();
}

}  // namespace jobwarden
