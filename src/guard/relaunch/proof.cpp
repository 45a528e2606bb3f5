#include "guard/relaunch/proof.hpp"

#include <algorithm>
#include <csignal>
#include <set>

#include "base/core/text.hpp"
#include "base/os/signals.hpp"
#include "guard/relaunch/other_ranks.hpp"
#include "guard/relaunch/rerun.hpp"
#include "node/process/launchers.hpp"

namespace jobwarden {
namespace {

Sources sources_of(const LaunchFacts& facts) {
  Sources sources;
  for (const Lineage& trainer : facts.trainers) {
    for (const auto& process : trainer.processes) {
      Places places = facts.places;
      if (places.folders.front() != process.folder)
        places.folders.insert(places.folders.begin(), process.folder);
      if (const auto more = trainer.environment.find("PYTHONPATH");
          more != trainer.environment.end()) {
        for (const auto folder : split(more->second, ':')) {
          // Environment modules put whole frameworks there, which would take too long to read.
          if (folder.find("-packages") == std::string_view::npos)
            places.folders.push_back(places.folders.front() / folder);
        }
      }
      sources.add(process.argv, places);
    }
  }
  return sources;
}

/// Under schedulers it is the custom to save and exit on a signal, or to requeue the job.
std::string other_meaning_of_signal(const LaunchFacts& facts, const Sources& sources) {
  if (sources.mention("JOBWARDEN_SENTINEL") || sources.mention("supervisor_checkpoint_done"))
    return "";
  if (facts.checkpoint_signal == SIGUSR1 &&
      std::ranges::any_of(facts.trainers, &Lineage::may_requeue))
    return "the trainer may take SIGUSR1 for Slurm's, and requeue the job";
  const bool saves = sources.mention("save") || sources.mention("checkpoint") ||
                     sources.mention("ckpt") || sources.mention("requeue");
  if (!saves || takes_one_of(sources, facts.resume_options)) return "";
  return fmt::format(
      "the trainer knows neither $JOBWARDEN_SENTINEL nor the resume arguments, and may exit on {}",
      signal_name(facts.checkpoint_signal));
}

std::string reason_not_to_signal(const LaunchFacts& facts, const Sources& sources) {
  if (facts.trainers.empty())
    return fmt::format("nothing in the job catches {}", signal_name(facts.checkpoint_signal));
  if (facts.is_one_of_several_ranks()) return "the job has other ranks, which a restart would end";
  return facts.is_on_helper() ? "" : other_meaning_of_signal(facts, sources);
}

Result<std::vector<Start>> way_of_the_resume(const LaunchFacts& facts) {
  if (facts.refused_arguments && !facts.is_on_helper())
    return because("the job has refused the resume arguments");
  std::vector<Start> starts;
  for (const Lineage& trainer : facts.trainers) {
    const auto way = way_to(trainer, facts.command, facts.places);
    if (!way)
      return because("{} may not pass the resume arguments on to the trainer", way.error().message);
    starts.insert(starts.end(), way->begin(), way->end());
  }
  return starts;
}

bool would_refuse_arguments(const LaunchFacts& facts, const Sources& sources) {
  return !facts.is_on_helper() && !facts.resume_options.empty() &&
         sources.mention(".parse_args()") && !takes_one_of(sources, facts.resume_options);
}

std::string harm_of_wrappers(const LaunchFacts& facts, const std::vector<Start>& starts) {
  const TrainerAbilities abilities{
      facts.is_on_helper(),
      facts.is_on_helper() &&
          (facts.refused_arguments || facts.helpers.resumes == HelperNews::Resumes::as_typed)};
  for (const Start& start : starts) {
    if (std::string harm = harm_of_running_again(start, abilities); !harm.empty()) return harm;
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
  if (facts.acknowledged && !facts.being_written.empty())
    return fmt::format("the job has gone on to write {}",
                       excerpt(Path(facts.being_written).filename().native()));
  if (facts.acknowledged && facts.checkpoints.changed_after_answer())
    return "the checkpoint folder has been written since the acknowledgement";
  if (facts.acknowledged && facts.names_checkpoint && !facts.is_on_helper() &&
      !facts.checkpoints.is_clear(written)) {
    return fmt::format("it is not clear what in {} this job has saved",
                       printable(facts.checkpoints.folder().native()));
  }
  return "";
}

/// Keeps jobs from saving that would overwrite it, or whose checkpoint `auto` would take for it.
std::shared_ptr<FolderLock> reserved(const Path& checkpoint, const LaunchFacts& facts) {
  const std::string name = checkpoint.stem();
  const NameParts arguments = parts_of_arguments(facts.trainers.front().processes.back().argv);
  NameParts parts = parts_of(name);
  std::erase_if(parts, [&](const std::string& part) { return !arguments.contains(part); });
  auto lock = std::make_shared<FolderLock>(facts.checkpoints.folder());
  lock->reserve(parts);
  return lock;
}

}  // namespace

bool LaunchFacts::is_one_of_several_ranks() const {
  if (has_peers && is_on_helper()) return false;
  return other_ranks || helpers.apart || has_other_ranks(trainers);
}

bool takes_one_of(const Sources& sources, const Arguments& options) {
  return std::ranges::any_of(options, [&](const std::string& option) {
    const std::string name = option.substr(std::min(option.find_first_not_of('-'), option.size()));
    // A short name is also an ordinary word, such as "load".
    return sources.mention(name.find_first_of("-_") == std::string::npos ? option : name);
  });
}

Inspection inspect(LaunchFacts facts, int number) {
  const Sources sources = sources_of(facts);
  Inspection found{.programs = sources.files()};
  for (const Lineage& trainer : facts.trainers)
    found.programs.insert(trainer.processes.back().executable);
  found.programs.erase("");
  for (const Path& program : found.programs) facts.files.add(program);
  if (facts.asked_by_signal) found.written = facts.checkpoints.written_on_request();
  if (!found.written.empty() && !facts.trainers.empty())
    found.reservation = reserved(found.written.back().path, facts);

  std::string obstacle = reason_not_to_signal(facts, sources);
  const bool must_not_ask = !obstacle.empty();
  const auto way = way_of_the_resume(facts);
  if (obstacle.empty() && !way) obstacle = way.error().message;
  if (obstacle.empty() && would_refuse_arguments(facts, sources))
    obstacle = "the trainer's parser does not seem to know the resume arguments";
  if (obstacle.empty()) obstacle = other_obstacle(facts, found.written);
  if (obstacle.empty() && way) obstacle = harm_of_wrappers(facts, *way);
  found.verdict = {number, obstacle, must_not_ask, way && facts.helpers.inexact.empty(),
                   !found.written.empty()};
  return found;
}

}  // namespace jobwarden
