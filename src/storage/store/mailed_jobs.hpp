#pragma once

#include "model/job/job.hpp"
#include "storage/sql/sql.hpp"

/// The table `mailed_job`. A job is the same if its id is, and its times overlap. That holds when
/// it has ended since, when a log has corrected it, and for the runs within it.
namespace jobwarden {

/// A job as that table names it.
struct MailedJob {
  std::string user;
  std::string cluster;
  std::string id;
  Span span;

  static MailedJob of(const Job& job) {
    return {job.user.value_or(""), job.cluster, job.part_of.value_or(job.id), job.span};
  }
};

bool was_mailed(SqlConnection& store, const MailedJob& job);
void note_mailed(SqlConnection& store, const MailedJob& job);
void take_back_mailed(SqlConnection& store, const MailedJob& job);

}  // namespace jobwarden
