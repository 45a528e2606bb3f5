// Guards a command from C++: supervise python train.py

#include <iostream>
#include <jobwarden/gpu_temp_guard.hpp>

int main(int argc, char** argv) {
  try {
    jobwarden::GPUTempSupervisor supervisor({.pause_threshold_c = 85,
                                             .resume_threshold_c = 75,
                                             .poll_interval_seconds = 0.5,
                                             .child_argv = {argv + 1, argv + argc}});
    const int exit_code = supervisor.run();
    std::cerr << "pauses: " << supervisor.total_pause_events() << '\n';
    return exit_code;
  } catch (const jobwarden::GPUTelemetryError& error) {
    std::cerr << error.what() << '\n';
    return 3;
  } catch (const std::exception& error) {
    std::cerr << error.what() << '\n';
    return 125;
  }
}
