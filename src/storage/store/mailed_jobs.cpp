#include "storage/store/mailed_jobs.hpp"

namespace jobwarden {

bool was_mailed(SqlConnection& store, const MailedJob& job) {
  return store.integer(
             "SELECT count(*) FROM mailed_job WHERE user_name = $1 AND cluster = $2 AND job_id = $3"
             " AND (start_ns = $4 OR (start_ns < $5 AND end_ns > $4))",
             job.user, job.cluster, job.id, job.span.start, job.span.end) > 0;
}

void note_mailed(SqlConnection& store, const MailedJob& job) {
  store.query("INSERT INTO mailed_job VALUES ($1, $2, $3, $4, $5) ON CONFLICT DO NOTHING", job.user,
              job.cluster, job.id, job.span.start, job.span.end);
}

void take_back_mailed(SqlConnection& store, const MailedJob& job) {
  store.query(
      "DELETE FROM mailed_job WHERE user_name = $1 AND cluster = $2 AND job_id = $3"
      " AND start_ns = $4",
      job.user, job.cluster, job.id, job.span.start);
}

}  // namespace jobwarden
