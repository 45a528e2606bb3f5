#include "node/probe/probe.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <csignal>
#include <mutex>

#include "base/os/background.hpp"
#include "base/os/helper_process.hpp"
#include "base/os/wire.hpp"
#include "node/probe/probe_threads.hpp"

namespace jobwarden {

void run_probe(Channel supervisor) {
  const auto setup = supervisor.await();
  if (!setup) ::_exit(0);
  std::mutex sending;
  ProbeState state{.setup = from_wire<probe::Setup>(*setup),
                   .tell = [&](const probe::Event& event) {
                     const std::scoped_lock lock(sending);
                     supervisor.send(to_wire(event));
                   }};
  // If we hang for good, nobody must be left waiting for a pipe that we inherited.
  close_other_descriptors({supervisor.descriptor(), state.setup.overflow,
                           state.gpu_commands.descriptor(), state.sampler_commands.descriptor(),
                           state.gpu_records.descriptor(), state.job_figures.descriptor()});
  // A driver that crashes at every poll must not fill the job's folder with core files.
  const rlimit no_core{0, 0};
  ::setrlimit(RLIMIT_CORE, &no_core);
  ::signal(SIGCHLD, SIG_DFL);

  start_detached([&] { watch_gpus(state); });
  start_detached([&] { sample_node(state); });
  while (const auto message = supervisor.await()) {
    const auto command = from_wire<probe::Command>(*message);
    if (const auto* figures = std::get_if<probe::JobFigures>(&command)) {
      state.job_figures.post(*figures);
      continue;
    }
    const auto* start = std::get_if<probe::StartSampling>(&command);
    if (start != nullptr) state.step = start->step;
    if (start != nullptr || std::holds_alternative<probe::FinishSampling>(command)) {
      state.sampler_commands.post(command);
    }
    state.gpu_commands.post(command);
  }
  // The probe leads its own group: this ends it together with an nvidia-smi that hangs.
  if (::getpgrp() == ::getpid()) ::kill(0, SIGKILL);
  ::_exit(0);
}

}  // namespace jobwarden
