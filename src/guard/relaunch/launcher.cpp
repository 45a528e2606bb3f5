#include "guard/relaunch/launcher.hpp"

#include <random>

#include "base/core/text.hpp"
#include "base/os/clock.hpp"
#include "guard/policy/rules.hpp"
#include "guard/relaunch/other_ranks.hpp"
#include "guard/relaunch/rerun.hpp"

namespace jobwarden {
namespace {

constexpr const char* kControlVariable = "JOBWARDEN_CONTROL";
constexpr int kExitOfUsageError = 2;

std::string unique_address() {
  std::random_device random;
  return fmt::format("jobwarden-{:08x}{:08x}{:08x}", random(), random(), random());
}

}  // namespace

Launcher::Launcher(Arguments command, Environment environment, const GuardOptions& options)
    : typed_(std::move(command)),
      environment_(std::move(environment)),
      options_(options),
      registry_address_(unique_address()),
      facts_{// Absolute, because the job may change its directory.
             .checkpoints = OwnCheckpoints(std::filesystem::absolute(options.checkpoint_dir)),
             .checkpoint_signal = options.checkpoint_signal,
             .resume_options = option_names(options.resume_args),
             .names_checkpoint = has_checkpoint_placeholder(options.resume_args)} {
  std::error_code ignored;
  const auto path = environment_.find("PATH");
  facts_.places = {{std::filesystem::current_path(ignored)},
                   path == environment_.end() ? "" : path->second};
}

std::string Launcher::marker() const {
  return fmt::format("{}={}", kControlVariable, registry_address_);
}

// What happens to a launch.

void Launcher::note(const keeper::RequestCheckpoint& /*request*/) {
  // The kernel stamps files from a clock that lags by up to a tick.
  facts_.checkpoints.note_request(wall_now() - std::chrono::milliseconds(10));
  facts_.acknowledged = false;
  reservation_.reset();
}

void Launcher::note(const keeper::Asked& asked) {
  facts_.asked_by_signal = !asked.through_helper;
  if (asked.at) facts_.checkpoints.note_turn(*asked.at);
}

void Launcher::note(const keeper::Saved& saved) {
  facts_.acknowledged = has_checkpoint_ = true;
  facts_.checkpoints.note_answer(saved.at);
  has_answered_the_signal_ = has_answered_the_signal_ || facts_.asked_by_signal;
}

void Launcher::note(const keeper::Surveyed& surveyed) {
  facts_.trainers = surveyed.trainers;
  for (const Lineage& trainer : surveyed.trainers) {
    for (const std::string& file : trainer.appending) facts_.files.note_output(file);
  }
}

void Launcher::note_after_request(const keeper::Surveyed& surveyed) {
  // Its ranks have saved for another guard.
  if (facts_.trainers.empty() && facts_.is_on_helper()) note(surveyed);
  std::set<std::string> files;
  for (const Lineage& now : surveyed.trainers) files.insert(now.writing.begin(), now.writing.end());
  for (const Lineage& before : facts_.trainers) {
    for (const std::string& file : before.writing) files.erase(file);
  }
  std::erase_if(files, [&](const Path& file) { return file.filename() == sentinel().filename(); });
  // A helper stands still after its answer.
  facts_.being_written = files.empty() || facts_.is_on_helper() ? "" : *files.begin();
}

void Launcher::note(const keeper::HandlerSeen& /*seen*/) { may_be_refused_ = false; }

void Launcher::note(const HelperNews& news) {
  // An exception alone may be the parser's.
  if (news.resumes != HelperNews::Resumes::unknown) may_be_refused_ = false;
  for (const std::string& file : news.new_files) facts_.files.add(file);
  if (!news.checkpoint.empty()) helpers_folders_.insert(Path(news.checkpoint).parent_path());
  if (news.registered) facts_.asked_by_signal = false;
  facts_.helpers = news;
  facts_.helpers.new_files.clear();
}

void Launcher::note(Inspection inspection) {
  facts_.checkpoints.note_written(std::move(inspection.written));
  if (inspection.reservation) reservation_ = std::move(inspection.reservation);
  for (const Path& program : inspection.programs) facts_.files.add(program);
}

void Launcher::note_exit(int code) {
  if (policy::is_orderly(code, options_.checkpoint_signal))
    facts_.checkpoints.note_answer(std::nullopt);
}

bool Launcher::is_refusal(int exit_code) {
  // Some parsers raise instead. After a pause we know that the job itself does start.
  // And a script that has imported a helper resumes without them.
  const bool may_have_raised = (attempt_ > 0 && !is_unproven_) || !facts_.helpers.exception.empty();
  const bool fits = exit_code == kExitOfUsageError || (exit_code == 1 && may_have_raised);
  return fits && may_be_refused_ && !input_.is_spent();
}

LaunchFacts Launcher::facts(bool after_request) {
  LaunchFacts copy = facts_;
  copy.input_is_spent = input_.is_spent();
  copy.asked_by_signal = copy.asked_by_signal || !after_request;
  copy.acknowledged = copy.acknowledged && after_request;
  return copy;
}

std::optional<FolderEntry> Launcher::find_new_checkpoint() {
  read_checkpoint_ = read_checkpoint_ || (earlier_checkpoint_ && earlier_checkpoint_->was_read());
  // A helper reports its own.
  if (!looks_for_checkpoints() || facts_.is_on_helper() || !helpers_folders_.empty())
    return std::nullopt;
  const auto before = facts_.checkpoints.newest();
  facts_.checkpoints.settle();
  auto newest = facts_.checkpoints.newest();
  if (!newest || newest == before) return std::nullopt;
  has_checkpoint_ = true;
  return newest;
}

bool Launcher::has_begun_anew() const {
  if (!may_begin_anew_ || !helpers_folders_.empty() || read_checkpoint_) return false;
  // Or this is the first attempt in which it has saved.
  return earlier_checkpoint_ || !facts_.checkpoints.newest();
}

// The next launch.

void Launcher::watch_for_resume(const Arguments& argv) {
  const bool needs_none = with_arguments(typed_, options_.resume_args) == typed_;
  may_begin_anew_ = !needs_none && (argv == typed_ || ignores_arguments(typed_, facts_.places));
  if (const auto newest = facts_.checkpoints.newest(); newest && may_begin_anew_)
    earlier_checkpoint_.emplace(newest->path);
}

void Launcher::prepare_first_launch() {
  facts_.other_ranks = has_other_ranks(typed_, environment_);
  const Sources sources = facts_.files.collect(typed_, facts_.places, facts_.checkpoints.folder());
  const auto script = wrapper_in(typed_, facts_.places);
  needs_arguments_ = script && takers_of_arguments(*script) > 1 &&
                     takes_one_of(sources, facts_.resume_options) &&
                     !sources.mention("from jobwarden");
  // Only a helper knows what `auto` is, and it needs no option for that.
  resumes_as_typed_ = options_.resume_args == GuardOptions().resume_args &&
                      sources.mention("from jobwarden") && sources.mention(".resolve()") &&
                      !takes_one_of(sources, facts_.resume_options) && !script;
  if (facts_.names_checkpoint || looks_for_checkpoints()) facts_.checkpoints.begin(options_.resume);
}

void Launcher::prepare_relaunch(std::vector<policy::Say>& remarks) {
  input_.rewind();
  if (const auto changed = facts_.files.changed(); !changed.empty()) {
    remarks.push_back(
        {fmt::format("{} changed since the last launch, and the relaunch uses what is there now",
                     name_some(changed)),
         true});
  }
  if (facts_.asked_by_signal) resumes_as_typed_ = false;
  if (facts_.is_on_helper()) {
    resumes_as_typed_ =
        facts_.refused_arguments || facts_.helpers.resumes == HelperNews::Resumes::as_typed;
  }
}

Arguments Launcher::resume_arguments(std::vector<policy::Say>& remarks) {
  if (resumes_as_typed_) return {};
  const auto start_from_zero = [&](std::string_view why) {
    remarks.push_back(
        {fmt::format("{} {}, so the job starts from zero", options_.checkpoint_dir, why), true});
    return Arguments();
  };
  if (!facts_.names_checkpoint) {
    return facts_.checkpoints.are_overwritten()
               ? start_from_zero("now holds another job's checkpoint in place of this one's")
               : options_.resume_args;
  }
  const auto newest = facts_.checkpoints.settle();
  if (facts_.is_on_helper()) {
    if (!facts_.helpers.checkpoint.empty()) named_checkpoint_ = facts_.helpers.checkpoint;
  } else if (newest) {
    named_checkpoint_ = path_to_load(*newest);
  } else if (helpers_folders_.empty()) {
    named_checkpoint_.reset();
  }
  if (!named_checkpoint_) return start_from_zero("holds no complete checkpoint of this run");
  return with_checkpoint(options_.resume_args, named_checkpoint_);
}

LaunchPlan Launcher::plan(policy::Launch launch, const std::string& device,
                          std::vector<policy::Say>& remarks) {
  attempt_ < 0 ? prepare_first_launch() : prepare_relaunch(remarks);
  if (!launch.again_as_typed) ++attempt_;
  facts_.refused_arguments = facts_.refused_arguments || launch.again_as_typed;
  LaunchPlan plan{typed_, environment_};
  // With the arguments, it might take another run's checkpoint, or fail for the lack of one.
  const bool has_nothing_to_resume =
      launch.after_failure && !has_checkpoint_ && helpers_folders_.empty() && !options_.resume;
  if (has_nothing_to_resume)
    remarks.push_back({"the job has saved no checkpoint, so it starts from the beginning"});
  is_unproven_ = launch.after_failure && !facts_.is_on_helper() && !has_answered_the_signal_;
  if (launch.resume && !launch.again_as_typed && !has_nothing_to_resume)
    plan.argv = with_arguments(typed_, resume_arguments(remarks));
  if (attempt_ == 0 && options_.resume && options_.requeue) watch_for_resume(plan.argv);
  // A helper finds its checkpoint without them.
  may_be_refused_ = plan.argv != typed_ &&
                    (attempt_ == 0 || is_unproven_ ? !needs_arguments_ : facts_.is_on_helper());
  plan.watch_for_handler = may_be_refused_ || attempt_ > 0;
  if (launch.on_cpu) plan.argv = with_arguments(plan.argv, options_.cpu_args);
  if (plan.argv != typed_ && ignores_arguments(typed_, facts_.places)) {
    remarks.push_back(
        {"the resume arguments do not reach the trainer, so it may start from zero: "
         "the shell script must pass on \"$@\"",
         true});
  }
  add_variables(plan.environment);
  plan.environment["JOBWARDEN_CHILD_DEVICE"] = launch.on_cpu ? "cpu" : device;
  if (launch.on_cpu || options_.device.kind == DeviceChoice::Kind::cpu) {
    plan.environment["CUDA_VISIBLE_DEVICES"] = "";
    plan.environment.erase("HIP_VISIBLE_DEVICES");  // HIP would obey it instead.
  }

  facts_.command = plan.argv;
  facts_.checkpoints.forget_request();
  facts_.trainers.clear();
  facts_.helpers = {};
  facts_.asked_by_signal = facts_.acknowledged = false;
  facts_.files.take_as_unchanged();
  return plan;
}

void Launcher::add_variables(Environment& variables) const {
  const bool continues_earlier_run =
      options_.resume ||
      (!options_.resume_args.empty() && with_arguments(typed_, options_.resume_args) == typed_);
  variables["JOBWARDEN_CHILD"] = "1";
  variables["JOBWARDEN_ATTEMPT"] = std::to_string(attempt_);
  variables["JOBWARDEN_SENTINEL"] = sentinel();
  variables["JOBWARDEN_CHILD_SIGNAL"] = std::to_string(options_.checkpoint_signal);
  variables["JOBWARDEN_CHILD_RESUME"] = continues_earlier_run ? "1" : "0";
  variables["JOBWARDEN_CHILD_GRACE_SECONDS"] =
      fmt::format("{}", to_seconds(options_.checkpoint_grace));
  variables["JOBWARDEN_CHILD_PULSE"] = options_.hang_timeout ? "1" : "0";
  variables["JOBWARDEN_CHILD_OPTIONS"] = fmt::format("{} {}", join(facts_.resume_options, " "),
                                                     join(option_names(options_.cpu_args), " "));
  variables["JOBWARDEN_CHILD_FOLDERS"] =
      join({helpers_folders_.begin(), helpers_folders_.end()}, "\n");
  variables["JOBWARDEN_CHILD_CHECKPOINT"] = named_checkpoint_.value_or("");
  variables["JOBWARDEN_CHILD_ORIGIN"] = value_of_option(typed_, facts_.resume_options).value_or("");
  variables[kControlVariable] = registry_address_;
}

}  // namespace jobwarden
