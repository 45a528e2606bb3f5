#include "app/run/step_folder.hpp"

#include <fcntl.h>

#include <algorithm>
#include <thread>

#include "base/core/stable_hash.hpp"
#include "base/os/clock.hpp"
#include "base/os/descriptor.hpp"
#include "model/spool/run_journal.hpp"
#include "model/spool/spool_expiry.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {
namespace {

constexpr Duration kLookAgain = std::chrono::milliseconds(100);
constexpr Duration kLatecomerPatience = std::chrono::seconds(5);

bool create_first(const Path& path) {
  return static_cast<bool>(
      Descriptor(::open(path.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600)));
}

/// A spool is held before anything is written to it.
std::vector<Path> begun_on_node_of(const Path& spool) {
  std::vector<Path> spools = task_spools(spool.parent_path());
  std::erase_if(spools, [&](const Path& other) {
    return node_of_task(other) != node_of_task(spool) || read_start_of_file(other, 1).empty();
  });
  return spools;
}

/// The number of tasks that finished or were killed. Nothing while one is at work.
std::optional<int> count_ended(const Path& step) {
  const std::vector<Path> files = entries_of(step);
  int ended = 0;
  for (const Path& file : files) {
    if (file.extension() != kSpoolExtension) continue;
    if (std::ranges::binary_search(files, outcome_of_task(file))) {
      ++ended;
    } else if (const auto run = unfinished_run(file)) {
      if (run->alive) return std::nullopt;
      ++ended;
    }
  }
  return ended;
}

}  // namespace

Result<Path> join_step(const Path& spool_folder, const StepTask& task, const std::string& node) {
  std::string name = fmt::format("{}@{}.spool", task.task, node);
  std::ranges::replace(name, '/', '_');
  for (int turn = 1;; ++turn) {
    const Path step = spool_folder / fmt::format("{}-{}{}", task.step, turn, kStepExtension);
    if (auto made = make_private_folder(step); !made) return tl::unexpected(made.error());
    // By its number alone: under a reused job id, that task may have been on another node.
    if (create_first(step / fmt::format("{}.joined", task.task)) && create_first(step / name))
      return step / name;
    if (errno != EEXIST) return because("cannot write in {}: {}", step.string(), error_text());
  }
}

void await_peers(const Path& spool, std::size_t tasks_on_node) {
  const Duration deadline = monotonic_now() + kLatecomerPatience;
  auto begun = begun_on_node_of(spool);
  for (; begun.size() < tasks_on_node && monotonic_now() < deadline;
       begun = begun_on_node_of(spool))
    std::this_thread::sleep_for(kLookAgain);
  for (const Path& other : begun) {
    while (other != spool && is_held(other)) std::this_thread::sleep_for(kLookAgain);
  }
}

Result<void> leave_outcome(const Path& spool, std::string_view records) {
  return write_file_atomically(outcome_of_task(spool), records, Readers::owner);
}

bool claim_report(const Path& spool, int tasks) {
  const Path step = spool.parent_path();
  const Duration deadline = monotonic_now() + kLatecomerPatience;
  while (const auto ended = count_ended(step)) {
    // With the number, so that a task which began too late for this report makes a fuller one.
    if (*ended >= tasks || monotonic_now() >= deadline)
      return create_first(step / fmt::format("reported-{}", *ended)) || errno != EEXIST;
    std::this_thread::sleep_for(kLookAgain);
  }
  return false;
}

std::vector<Path> task_spools(const Path& step) { return files_ending(step, kSpoolExtension); }

std::string run_named_after(const Path& file) {
  StableHash hash;
  hash.add(file.filename().native());
  hash.add(std::uint64_t{0});  // So that the name's end reaches the high bits.
  return run_name(hash.value());
}

std::string node_of_task(const Path& spool) {
  const std::string name = spool.stem();
  return name.substr(name.find('@') + 1);
}

Path outcome_of_task(Path spool) { return spool.replace_extension(".done"); }

}  // namespace jobwarden
