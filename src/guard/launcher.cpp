#include "guard/launcher.hpp"

#include <random>

#include "core/text.hpp"

namespace jobwarden {
namespace {

constexpr const char* kControlVariable = "JOBWARDEN_CONTROL";

std::string unique_address() {
  std::random_device random;
  return fmt::format("jobwarden-{:08x}{:08x}{:08x}", random(), random(), random());
}

}  // namespace

Launcher::Launcher(Arguments command, Environment environment, const GuardOptions& options)
    : command_(std::move(command)),
      environment_(std::move(environment)),
      options_(options),
      // Absolute, because the job may change its directory.
      checkpoints_(std::filesystem::absolute(options.checkpoint_dir)),
      registry_address_(unique_address()) {}

std::string Launcher::marker() const {
  return fmt::format("{}={}", kControlVariable, registry_address_);
}

void Launcher::note_request() {
  // The kernel stamps files from a clock that lags by up to a tick.
  unanswered_since_ = std::filesystem::file_time_type::clock::now() - std::chrono::milliseconds(10);
}

Arguments Launcher::resume_arguments(std::vector<policy::Say>& remarks) {
  if (!has_checkpoint_placeholder(options_.resume_args)) return options_.resume_args;
  if (unanswered_since_) checkpoints_.distrust_writes_since(*unanswered_since_);
  const auto newest = checkpoints_.newest_complete();
  if (!newest) {
    remarks.push_back({fmt::format("{} holds no complete checkpoint, so the job starts from zero",
                                   options_.checkpoint_dir),
                       true});
  }
  return with_checkpoint(options_.resume_args, newest);
}

LaunchPlan Launcher::plan(policy::Launch launch, const std::string& device,
                          std::vector<policy::Say>& remarks) {
  LaunchPlan plan{command_, environment_};
  if (launch.resume) plan.argv = with_arguments(plan.argv, resume_arguments(remarks));
  if (launch.on_cpu) plan.argv = with_arguments(plan.argv, options_.cpu_args);
  if (plan.argv != command_ && ignores_arguments(command_)) {
    remarks.push_back(
        {"the resume arguments do not reach the trainer, so it may start from zero: "
         "the shell script must pass on \"$@\"",
         true});
  }
  unanswered_since_.reset();

  Environment& variables = plan.environment;
  variables["JOBWARDEN_CHILD"] = "1";
  variables["JOBWARDEN_ATTEMPT"] = std::to_string(attempt_++);
  variables["JOBWARDEN_CHILD_DEVICE"] = launch.on_cpu ? "cpu" : device;
  variables["JOBWARDEN_SENTINEL"] = sentinel();
  variables["JOBWARDEN_CHILD_SIGNAL"] = std::to_string(options_.checkpoint_signal);
  const bool continues_earlier_run =
      options_.resume ||
      (!options_.resume_args.empty() && with_arguments(command_, options_.resume_args) == command_);
  variables["JOBWARDEN_CHILD_RESUME"] = continues_earlier_run ? "1" : "0";
  variables[kControlVariable] = registry_address_;
  if (launch.on_cpu || options_.device.kind == Device::Kind::cpu)
    variables["CUDA_VISIBLE_DEVICES"] = "";
  return plan;
}

}  // namespace jobwarden
