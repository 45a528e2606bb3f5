#pragma once

#include <functional>

#include "base/core/names.hpp"
#include "storage/sql/postgres_connection.hpp"

namespace jobwarden {

/// A job is aggregated, and then delivered to each place by a task of its own.
enum class Task : std::uint8_t { aggregate, accounting, file, comment };
inline constexpr auto task_name = name_values<Task>("aggregate", "accounting", "file", "comment");

/// With `job_ended`, the task waits for the nodes' last samples.
void enqueue(PostgresConnection& store, Task task, std::int64_t scheduled_key,
             std::optional<Time> job_ended = std::nullopt);

struct Work {
  std::int64_t key = 0;
  Task task = Task::aggregate;
  std::int64_t scheduled_key = 0;
  std::int64_t attempts = 0;  ///< With this one.
};

struct WorkWanted {
  std::vector<std::string> tasks;
  Duration settle{};
  /// If set, any task but these, even one that is resting after a failure.
  std::optional<std::vector<std::int64_t>> all_but;
};

/// Counts the attempt at once, so that a job that kills its workers goes to the back of the queue.
std::optional<Work> claim_work(PostgresConnection& store, const WorkWanted& wanted);

/// Calls `perform` in the transaction that takes the task, and those that repeat it, off the queue.
/// Does nothing if another worker has it.
void complete_work(PostgresConnection& store, const Work& work, Duration settle,
                   const std::function<void()>& perform);

/// Within complete_work(): queues the task again, to rest as after a failure. Returns its key.
std::int64_t postpone(PostgresConnection& store, const Work& work, std::string_view reason);

void note_failure(PostgresConnection& store, const Work& work, std::string_view reason);

}  // namespace jobwarden
