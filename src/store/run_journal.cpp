// A journal is lines of words, and is only appended to; docs/storage.md lists them.

#include "store/run_journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "core/text.hpp"
#include "os/background.hpp"
#include "os/clock.hpp"
#include "os/environment.hpp"

namespace jobwarden {
namespace {

constexpr const char* kJournalExtension = ".journal";
constexpr Duration kHeartbeat = std::chrono::minutes(1);
constexpr Duration kLongestSilence = 5 * kHeartbeat;

Path journal_of(Path spool) { return spool.replace_extension(kJournalExtension); }

template <class Number>
std::string journal_word(std::optional<Number> number) {
  return number ? fmt::format("{}", *number) : "-";
}

std::string opening_line(const RunOptions& options) {
  const auto bucket = options.bucket ? std::optional(options.bucket->count()) : std::nullopt;
  return fmt::format("run {} {} {} {} {} {:d}\n", short_host_name(), journal_word(bucket),
                     options.base_power_w, journal_word(options.peaks.gflops),
                     journal_word(options.peaks.memory_gb_s), options.cluster_stores_it);
}

std::string guard_lines(const GuardHistory& guard, std::size_t events_written) {
  std::string lines;
  for (const GuardEvent& event : std::span(guard.events).subspan(events_written)) {
    lines += fmt::format("event {} {} {}\n", event.time.time_since_epoch().count(),
                         event_name(event.kind), journal_word(event.temp_c));
  }
  return lines + fmt::format("guard {:d} {} {} {} {} {} {}\n", guard.simulated,
                             guard.total_pause_events, guard.total_paused.count(),
                             guard.unacknowledged_kills, journal_word(guard.pause_c),
                             journal_word(guard.resume_c), journal_word(guard.critical_c));
}

void keep_journal(const Path& path, const std::string& opening,
                  Mailbox<std::optional<GuardHistory>>& changes) {
  if (!make_folder(path.parent_path())) return;
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!file) return;
  // Before the first line, since readers leave an empty journal alone.
  ::flock(file.get(), LOCK_EX);
  write_all(file.get(), opening);
  for (std::size_t events_written = 0;;) {
    ::fdatasync(file.get());
    if (!wait_readable({changes.descriptor()}, kHeartbeat)) ::futimens(file.get(), nullptr);
    for (const auto& guard : changes.take_all()) {
      if (!guard) {
        ::unlink(path.c_str());
        return;
      }
      write_all(file.get(),
                guard_lines(*guard, std::exchange(events_written, guard->events.size())));
    }
  }
}

/// Skips what it does not know. Returns the host, if the line names it.
std::string read_journal_line(std::string_view line, UnfinishedRun& run) {
  const auto word = words(line);
  const auto number = [&](std::size_t at) { return parse_number<double>(word[at]); };
  const auto whole = [&](std::size_t at) { return parse_number<std::int64_t>(word[at]); };
  GuardHistory& guard = run.guard;
  if (word.size() >= 7 && word[0] == "run") {
    if (const auto bucket = whole(2); bucket && *bucket > 0) run.options.bucket = Duration(*bucket);
    run.options.base_power_w = number(3).value_or(0);
    run.options.peaks = {number(4), number(5)};
    run.options.cluster_stores_it = word[6] == "1";
    return std::string(word[1]);
  }
  if (word.size() >= 4 && word[0] == "event") {
    const auto time = whole(1);
    const auto kind = event_name.parse(word[2]);
    if (time && kind) guard.events.push_back({Time(Duration(*time)), *kind, number(3)});
  } else if (word.size() >= 8 && word[0] == "guard") {
    guard.active = true;
    guard.simulated = word[1] == "1";
    guard.total_pause_events = parse_number<int>(word[2]).value_or(0);
    guard.total_paused = Duration(whole(3).value_or(0));
    guard.unacknowledged_kills = parse_number<int>(word[4]).value_or(0);
    guard.pause_c = number(5);
    guard.resume_c = number(6);
    guard.critical_c = number(7);
  }
  return "";
}

std::optional<UnfinishedRun> read_journal(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  const std::string text = read_all(file.get()).value_or("");
  UnfinishedRun run{Path(path).replace_extension(".spool")};
  std::string host;
  auto lines = split(text, '\n');
  lines.pop_back();  // Empty, or cut short.
  for (const auto line : lines) host += read_journal_line(line, run);
  const int refusal = ::flock(file.get(), LOCK_SH | LOCK_NB) == 0 ? 0 : errno;
  // By name and after the lock: a run that has just ended has removed it.
  struct stat status{};
  if (host.empty() || ::stat(path.c_str(), &status) != 0) return std::nullopt;
  // A shared file system may have no locks, or none that reach across hosts.
  const bool lock_tells = refusal == 0 && host == short_host_name();
  const bool fresh = wall_now() - Time(std::chrono::seconds(status.st_mtime)) < kLongestSilence;
  run.alive = refusal == EWOULDBLOCK || (!lock_tells && fresh);
  return run;
}

}  // namespace

RunJournal::~RunJournal() {
  changes_->post(std::nullopt);
  if (writer_.valid()) ready_within(writer_, std::chrono::seconds(1));
}

void RunJournal::open(const Path& spool, const RunOptions& options) {
  writer_ = in_background([path = journal_of(spool), opening = opening_line(options),
                           changes = changes_] { keep_journal(path, opening, *changes); });
}

std::optional<UnfinishedRun> unfinished_run(const Path& spool) {
  return read_journal(journal_of(spool));
}

std::vector<UnfinishedRun> unfinished_runs(const Path& spool_folder) {
  std::vector<UnfinishedRun> runs;
  for (const Path& path : entries_of(spool_folder)) {
    if (path.extension() != kJournalExtension) continue;
    if (auto run = read_journal(path)) runs.push_back(*std::move(run));
  }
  return runs;
}

void remove_journal(const Path& spool) { ::unlink(journal_of(spool).c_str()); }

}  // namespace jobwarden
