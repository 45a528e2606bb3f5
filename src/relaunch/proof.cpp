#include "relaunch/proof.hpp"

#include <algorithm>
#include <cctype>
#include <csignal>
#include <set>

#include "core/text.hpp"
#include "os/signals.hpp"
#include "process/launchers.hpp"
#include "relaunch/other_ranks.hpp"

namespace jobwarden {
namespace {

bool is_written_for_us(const Lineage& trainer) {
  const auto& process = trainer.processes.back();
  return std::ranges::any_of(process.argv, [&](const std::string& word) {
    return word.ends_with(".py") &&
           read_start_of_file(Path(process.folder) / word, 1U << 20U).find("JOBWARDEN_SENTINEL") !=
               std::string::npos;
  });
}

std::string reason_not_to_signal(const LaunchFacts& facts) {
  if (facts.trainers.empty())
    return fmt::format("nothing in the job catches {}", signal_name(facts.checkpoint_signal));
  const auto would_requeue = [](const Lineage& trainer) {
    return trainer.may_requeue && !is_written_for_us(trainer);
  };
  if (!facts.is_on_helper() && facts.checkpoint_signal == SIGUSR1 &&
      std::ranges::any_of(facts.trainers, would_requeue)) {
    return "the trainer may take SIGUSR1 for Slurm's, and requeue the job";
  }
  if (facts.is_one_of_several_ranks()) return "the job has other ranks, which a restart would end";
  return "";
}

std::string reason_resume_is_lost(const LaunchFacts& facts) {
  if (facts.refused_arguments && !facts.is_on_helper())
    return "the job has refused the resume arguments";
  for (const Lineage& trainer : facts.trainers) {
    if (const auto dropper = dropper_of_arguments(facts.command, trainer, facts.places))
      return fmt::format("{} may not pass the resume arguments on to the trainer", *dropper);
  }
  return "";
}

/// Ranks have a launcher or a parent in common. Trainers that a shell has started do not.
bool has_unrelated_trainers(const LaunchFacts& facts) {
  std::set<pid_t> tops;
  for (const Lineage& trainer : facts.trainers) {
    const auto top = std::ranges::find_if(
        trainer.processes, [](const auto& process) { return !is_shell(process.executable); });
    tops.insert((top == trainer.processes.end() ? trainer.processes.back() : *top).pid);
  }
  return tops.size() > 1;
}

std::string other_obstacle(const LaunchFacts& facts, const std::vector<FolderEntry>& written) {
  if (!facts.is_on_helper() && has_unrelated_trainers(facts))
    return "the job has several trainers, and one could acknowledge for another";
  if (facts.input_is_spent) return "the job has read input that cannot be given again";
  if (const auto& pipe = facts.files.pipe())
    return fmt::format("{} is a pipe, which cannot be read again", excerpt(*pipe));
  if (!facts.helpers.inexact.empty()) return facts.helpers.inexact;
  if (const auto changed = facts.files.changed(); !changed.empty())
    return fmt::format("{} changed since the launch", name_some(changed));
  if (facts.acknowledged && facts.names_checkpoint && !facts.is_on_helper() &&
      !facts.checkpoints.is_clear(written)) {
    return fmt::format("it is not clear what in {} this job has saved",
                       printable(facts.checkpoints.folder().native()));
  }
  return "";
}

std::set<std::string> parts_of(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char letter) { return std::isalnum(letter) == 0; }, ' ');
  const auto parts = words(text);
  return {parts.begin(), parts.end()};
}

/// Whether another job would overwrite it, or have `auto` take it for its own: its name has none
/// of this job's arguments, nor, for `{checkpoint}`, a number.
bool has_a_common_name(const Path& checkpoint, const LaunchFacts& facts) {
  std::set<std::string> own;
  for (const Lineage& trainer : facts.trainers) {
    for (const std::string& word : trainer.processes.back().argv) {
      const Path value = word.substr(word.find('=') + 1);
      // A path is the script, or what an earlier launch has saved.
      if (!value.native().starts_with('-') && !value.has_parent_path() &&
          value.extension() != ".py")
        own.merge(parts_of(value));
    }
  }
  const std::string name = checkpoint.stem();
  return std::ranges::none_of(parts_of(name),
                              [&](const auto& part) { return own.contains(part); }) &&
         (!facts.names_checkpoint || name.find_first_of("0123456789") == std::string::npos);
}

}  // namespace

bool LaunchFacts::is_one_of_several_ranks() const {
  return other_ranks || helpers.apart || has_other_ranks(trainers);
}

Inspection inspect(LaunchFacts facts, int number) {
  std::vector<Path> programs;
  for (const Lineage& trainer : facts.trainers)
    std::ranges::copy(programs_of(trainer, facts.places), std::back_inserter(programs));
  for (const Path& program : programs) facts.files.add(program);
  auto written =
      facts.asked_by_signal ? facts.checkpoints.written_on_request() : std::vector<FolderEntry>();
  const std::string not_to_signal = reason_not_to_signal(facts);
  const std::string lost = reason_resume_is_lost(facts);
  policy::Verdict verdict{.number = number,
                          .obstacle = not_to_signal.empty() ? lost : not_to_signal,
                          .must_not_ask = !not_to_signal.empty(),
                          .resume_reaches = lost.empty() && facts.helpers.inexact.empty(),
                          .wrote_checkpoint = !written.empty()};
  if (verdict.obstacle.empty()) verdict.obstacle = other_obstacle(facts, written);
  std::shared_ptr<FolderLock> reservation;
  if (!written.empty() && has_a_common_name(written.back().path, facts)) {
    reservation = std::make_shared<FolderLock>(facts.checkpoints.folder());
    reservation->reserve();
  }
  return {std::move(verdict), std::move(written), std::move(programs), std::move(reservation)};
}

}  // namespace jobwarden
