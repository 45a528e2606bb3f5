// A journal is lines of words, and is only appended to; docs/storage.md lists them.

#include "model/spool/run_journal.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cmath>

#include "base/core/text.hpp"
#include "base/os/background.hpp"
#include "base/os/clock.hpp"
#include "base/os/environment.hpp"
#include "model/spool/kept_figures.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {
namespace {

constexpr const char* kJournalExtension = ".journal";
constexpr std::string_view kWarningWord = "warning ";
constexpr std::string_view kServerWord = "server ";
constexpr Duration kHeartbeat = std::chrono::minutes(1);
constexpr Duration kLongestSilence = 5 * kHeartbeat;

template <class Value>
std::string journal_word(const std::optional<Value>& value) {
  return value ? fmt::format("{}", *value) : "-";
}

std::string journal_word(std::optional<Duration> value) {
  return value ? std::to_string(value->count()) : "-";
}

std::string opening_line(const RunOptions& options) {
  const std::string server =
      options.server ? fmt::format("{}{}\n", kServerWord, *options.server) : "";
  return server + fmt::format("run {} {} {} {} {} {:d} {} {:d}\n", short_host_name(),
                              journal_word(options.bucket), options.base_power_w,
                              journal_word(options.peaks.gflops),
                              journal_word(options.peaks.memory_gb_s), options.cluster_stores_it,
                              journal_word(options.step_id), options.base_power_is_stated);
}

std::string guard_lines(const GuardHistory& guard, std::size_t events_written) {
  std::string lines;
  for (const GuardEvent& event : std::span(guard.events).subspan(events_written)) {
    lines +=
        fmt::format("event {} {} {} {} {} {} {}\n", event.time.time_since_epoch().count(),
                    event_name(event.kind), journal_word(event.temp_c), journal_word(event.gpu),
                    journal_word(event.sensor), journal_word(event.threshold_c),
                    event.fault ? std::to_string(event.fault->code) : "-");
  }
  for (const PowerCapping& capping : guard.cappings) {
    lines += fmt::format("cap {} {} {} {} {}\n", capping.gpu, capping.time.count(), capping.usual_w,
                         capping.lowest_w, capping.mean_w);
  }
  if (!guard.active) return lines;
  return lines + fmt::format("guard {:d} {} {} {} {} {} {} {} {}\n", guard.simulated,
                             guard.total_pause_events, guard.total_paused.count(),
                             guard.unacknowledged_kills, journal_word(guard.pause_c),
                             journal_word(guard.resume_c), journal_word(guard.critical_c),
                             journal_word(guard.total_saving),
                             journal_word(guard.total_restarting));
}

std::string progress_line(const Progress& progress) {
  std::string line = "progress";
  for (const Count& count : {progress.steps, progress.tokens}) {
    line += fmt::format(" {} {} {}", journal_word(count.highest), journal_word(count.done),
                        journal_word(count.per_second));
  }
  return fmt::format("{} {}\n", line, journal_word(progress.loss));
}

std::string fate_lines(const Fate& fate) {
  std::string lines = fmt::format("tries {} {}\n", fate.retries, journal_word(fate.requeues));
  if (const auto& saved = fate.last_checkpoint) {
    lines += fmt::format("checkpoint {} {}\n", saved->time.time_since_epoch().count(),
                         printable(saved->path.value_or("")));
    if (saved->work_after) lines += fmt::format("unsaved {}\n", saved->work_after->count());
  }
  if (!fate.cause) return lines;
  lines += fmt::format("cause {} {}\n", cause_name(fate.cause->kind), printable(fate.cause->text));
  if (const auto& message = fate.cause->message)
    lines += fmt::format("message {} {}\n", cause_name(fate.cause->kind), printable(*message));
  return lines;
}

std::string ending_lines(const RunEnding& ending, const std::vector<std::string>& warnings) {
  std::string lines;
  for (const auto& text : warnings) lines += fmt::format("{}{}\n", kWarningWord, printable(text));
  return lines + fmt::format("end {} {} {}\n", ending.time.time_since_epoch().count(),
                             state_name(ending.state), journal_word(ending.exit_code));
}

std::string new_lines(const RunJournal::State& state, const RunJournal::State& written) {
  std::string lines;
  if (state.guard != written.guard) lines = guard_lines(state.guard, written.guard.events.size());
  Fate fate = state.fate;
  if (const Progress progress = std::exchange(fate.progress, written.fate.progress);
      progress != written.fate.progress)
    lines += progress_line(progress);
  if (fate != written.fate) lines += fate_lines(fate);
  if (state.ending && !written.ending) lines += ending_lines(*state.ending, state.warnings);
  return lines;
}

void keep_journal(const Path& spool, const std::string& opening,
                  Mailbox<RunJournal::State>& changes) {
  const Path path = journal_of(spool);
  if (!make_private_folder(path.parent_path())) return;
  const Descriptor file(::open(path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0600));
  if (!file) return;
  // Before the first line, since readers leave an empty journal alone.
  ::flock(file.get(), LOCK_EX);
  bool has_room = write_all(file.get(), opening).has_value();
  const FiguresFile figures(spool);
  for (RunJournal::State written;;) {
    ::fdatasync(file.get());
    if (written.closed) return;
    if (!wait_readable({changes.descriptor()}, kHeartbeat)) ::futimens(file.get(), nullptr);
    for (auto& state : changes.take_all()) {
      if (state.removed) {
        remove_journal(spool);
        return;
      }
      if (state.report && !written.report) figures.write(*state.report);
      // After a line that a full disk cut short, the next would be read as its rest.
      if (has_room) has_room = write_all(file.get(), new_lines(state, written)).has_value();
      written = std::move(state);
    }
  }
}

/// Nothing, too, for what no run can have written.
std::optional<double> journal_number(std::string_view word) {
  const auto number = parse_number<double>(word);
  return number && std::abs(*number) <= kLongestSeconds ? number : std::nullopt;
}

std::optional<Duration> journal_duration(std::string_view word) {
  const Duration duration(parse_number<std::int64_t>(word).value_or(-1));
  if (duration < Duration::zero() || to_seconds(duration) > kLongestSeconds) return std::nullopt;
  return duration;
}

std::optional<Time> journal_time(std::string_view word) {
  const Time time(Duration(parse_number<std::int64_t>(word).value_or(-1)));
  return kPlausibleTimes.contains(time) ? std::optional(time) : std::nullopt;
}

using Words = std::vector<std::string_view>;

/// Lines have gained words at their ends.
std::optional<std::string> journal_text(const Words& word, std::size_t place) {
  if (place >= word.size() || word[place] == "-") return std::nullopt;
  return std::string(word[place]);
}

/// These lines have a word, a value, and then free text.
void read_fate_line(std::string_view line, const Words& word, Fate& fate) {
  if (word.size() < 2) return;
  const std::string rest =
      word.size() > 2 ? printable(line.substr(word[2].data() - line.data())) : "";
  if (word[0] == "tries") {
    fate.retries = parse_number<int>(word[1]).value_or(0);
    fate.requeues = parse_number<int>(rest);
  } else if (const auto time = journal_time(word[1]); time && word[0] == "checkpoint") {
    fate.last_checkpoint = {*time, rest.empty() ? std::nullopt : std::optional(rest)};
  } else if (const auto kind = cause_name.parse(word[1]); kind && word[0] == "cause") {
    fate.cause = {*kind, rest};
  } else if (fate.last_checkpoint && word[0] == "unsaved") {
    fate.last_checkpoint->work_after = journal_duration(word[1]);
  } else if (fate.cause && word[0] == "message") {
    fate.cause->message = rest;
  }
}

void read_progress_line(const Words& word, Progress& progress) {
  if (word.size() < 8 || word[0] != "progress") return;
  const auto at = [&](std::size_t place) {
    const auto number = parse_number<double>(word[place]);
    return number && std::isfinite(*number) ? number : std::nullopt;
  };
  progress = {{at(1), at(2), at(3)}, {at(4), at(5), at(6)}, at(7)};
}

void read_event_line(const Words& word, std::vector<GuardEvent>& events) {
  if (word.size() < 4 || word[0] != "event") return;
  const auto time = journal_time(word[1]);
  const auto kind = event_name.parse(word[2]);
  if (!time || !kind) return;
  const auto text = [&](std::size_t place) { return journal_text(word, place); };
  GuardEvent event{*time,
                   *kind,
                   journal_number(word[3]),
                   {},
                   text(4),
                   text(5),
                   journal_number(text(6).value_or(""))};
  if (const auto code = parse_number<int>(text(7).value_or(""))) event.fault = GpuFault{*code};
  events.push_back(std::move(event));
}

void read_cap_line(const Words& word, std::vector<PowerCapping>& cappings) {
  if (word.size() < 6 || word[0] != "cap") return;
  const auto watts = [&](std::size_t place) { return journal_number(word[place]).value_or(0); };
  std::erase_if(cappings, [&](const PowerCapping& earlier) { return earlier.gpu == word[1]; });
  cappings.push_back({printable(word[1]), std::nullopt,
                      journal_duration(word[2]).value_or(Duration{}), watts(3), watts(4),
                      watts(5)});
}

/// Skips what it does not know. Returns the host, if the line names it.
std::string read_journal_line(std::string_view line, const Words& word, UnfinishedRun& run) {
  const auto at = [&](std::size_t place) { return journal_text(word, place).value_or(""); };
  const auto number = [&](std::size_t place) { return journal_number(at(place)); };
  GuardHistory& guard = run.guard;
  if (word.size() >= 7 && word[0] == "run") {
    run.options.bucket = journal_duration(word[2]);
    if (run.options.bucket == Duration::zero()) run.options.bucket.reset();
    run.options.base_power_w = number(3).value_or(0);
    run.options.peaks = {number(4), number(5)};
    run.options.cluster_stores_it = word[6] == "1";
    run.options.step_id = journal_text(word, 7);
    run.options.base_power_is_stated = at(8) == "1";
    return std::string(word[1]);
  }
  if (line.starts_with(kServerWord)) {
    run.options.server = line.substr(kServerWord.size());
  } else if (line.starts_with(kWarningWord)) {
    run.warnings.push_back(printable(line.substr(kWarningWord.size())));
  } else if (word.size() >= 4 && word[0] == "end") {
    const auto time = journal_time(word[1]);
    const auto state = state_name.parse(word[2]);
    if (time && state) run.ending = {*time, *state, parse_number<int>(word[3])};
  } else if (word.size() >= 8 && word[0] == "guard") {
    guard.active = true;
    guard.simulated = word[1] == "1";
    guard.total_pause_events = parse_number<int>(word[2]).value_or(0);
    guard.total_paused = journal_duration(word[3]).value_or(Duration::zero());
    guard.unacknowledged_kills = parse_number<int>(word[4]).value_or(0);
    guard.pause_c = number(5);
    guard.resume_c = number(6);
    guard.critical_c = number(7);
    guard.total_saving = journal_duration(at(8));
    guard.total_restarting = journal_duration(at(9));
  }
  return "";
}

std::optional<UnfinishedRun> read_journal(const Path& path) {
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  if (!file) return std::nullopt;
  const std::string text = read_all(file.get()).value_or("");
  UnfinishedRun run{Path(path).replace_extension(kSpoolExtension)};
  // Format 1 does not name itself.
  if (text.starts_with("format ")) {
    run.alive = run.is_of_later_format = true;
    return run;
  }
  std::string host;
  for (const auto line : ended_lines(text)) {
    const Words word = words(line);
    host += read_journal_line(line, word, run);
    read_event_line(word, run.guard.events);
    read_fate_line(line, word, run.fate);
    read_progress_line(word, run.fate.progress);
    read_cap_line(word, run.guard.cappings);
  }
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
  state_.closed = true;
  state_.removed = !kept_;
  changes_->post(state_);
  if (writer_.valid()) ready_within(writer_, std::chrono::seconds(1));
}

void RunJournal::open(const Path& spool, const RunOptions& options) {
  writer_ = in_background([spool, opening = opening_line(options), changes = changes_] {
    keep_journal(spool, opening, *changes);
  });
}

void RunJournal::record(const GuardHistory& guard) {
  state_.guard = guard;
  changes_->post(state_);
}

void RunJournal::record(const Fate& fate) {
  state_.fate = fate;
  changes_->post(state_);
}

void RunJournal::record(const RunEnding& ending, const std::vector<std::string>& warnings) {
  state_.warnings = warnings;
  state_.ending = ending;
  changes_->post(state_);
}

void RunJournal::keep(const JobReport& report) {
  keep();
  state_.report = report;
  changes_->post(state_);
}

std::optional<UnfinishedRun> unfinished_run(const Path& spool) {
  return read_journal(journal_of(spool));
}

std::vector<UnfinishedRun> unfinished_runs(const Path& spool_folder) {
  std::vector<UnfinishedRun> runs;
  for (const Path& path : files_ending(spool_folder, kJournalExtension)) {
    if (auto run = read_journal(path)) runs.push_back(*std::move(run));
  }
  return runs;
}

Path journal_of(Path spool) { return spool.replace_extension(kJournalExtension); }

void remove_journal(const Path& spool) {
  ::unlink(journal_of(spool).c_str());
  ::unlink(figures_of(spool).c_str());
  std::error_code ignored;
  std::filesystem::remove_all(Path(spool).replace_extension(kLiveExtension), ignored);
}

}  // namespace jobwarden
