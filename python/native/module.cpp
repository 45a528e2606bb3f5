// jobwarden._native: the C++ API as it is. jobwarden.gpu_temp_guard adds Python's conventions.

#include <pybind11/functional.h>
#include <pybind11/pybind11.h>
#include <pybind11/stl.h>

#include <jobwarden/gpu_temp_guard.hpp>

namespace {

namespace py = pybind11;
using namespace jobwarden;
using WithoutGil = py::call_guard<py::gil_scoped_release>;

void raise_on_ctrl_c() {
  const py::gil_scoped_acquire gil;
  if (PyErr_CheckSignals() != 0) throw py::error_already_set();
}

template <class Options>
py::class_<Options> bind_options(py::module_& module, const char* name) {
  return py::class_<Options>(module, name)
      .def(py::init<>())
      .def_readwrite("enabled", &Options::enabled)
      .def_readwrite("device", &Options::device)
      .def_readwrite("nvml_device_index", &Options::nvml_device_index)
      .def_readwrite("pause_threshold_c", &Options::pause_threshold_c)
      .def_readwrite("resume_threshold_c", &Options::resume_threshold_c)
      .def_readwrite("critical_threshold_c", &Options::critical_threshold_c)
      .def_readwrite("poll_interval_seconds", &Options::poll_interval_seconds)
      .def_readwrite("log_fn", &Options::log_fn);
}

template <class Watcher>
py::class_<Watcher> bind_watcher(py::module_& module, const char* name) {
  return py::class_<Watcher>(module, name)
      .def("read_temperature_c", &Watcher::read_temperature_c, WithoutGil())
      .def_property_readonly("is_active", &Watcher::is_active)
      .def_property_readonly("pause_threshold_c", &Watcher::pause_threshold_c)
      .def_property_readonly("resume_threshold_c", &Watcher::resume_threshold_c)
      .def_property_readonly("critical_threshold_c", &Watcher::critical_threshold_c)
      .def_property_readonly("poll_interval_seconds", &Watcher::poll_interval_seconds)
      .def_property_readonly("total_pause_events", &Watcher::total_pause_events)
      .def_property_readonly("total_paused_seconds", &Watcher::total_paused_seconds);
}

void bind_supervisor(py::module_& module) {
  using Options = GPUTempSupervisorOptions;
  bind_options<Options>(module, "SupervisorOptions")
      .def_readwrite("checkpoint_dir", &Options::checkpoint_dir)
      .def_readwrite("checkpoint_grace_seconds", &Options::checkpoint_grace_seconds)
      .def_readwrite("switch_on_thermal", &Options::switch_on_thermal)
      .def_readwrite("child_argv", &Options::child_argv)
      .def_readwrite("child_env", &Options::child_env);
  bind_watcher<GPUTempSupervisor>(module, "Supervisor")
      .def(py::init([](const Options& options) {
        const py::gil_scoped_release without_gil;
        return GPUTempSupervisor(options);
      }))
      .def("run", &GPUTempSupervisor::run, WithoutGil())
      .def("cancel", &GPUTempSupervisor::cancel)
      .def_property_readonly("cancelled_by", &GPUTempSupervisor::cancelled_by)
      .def_property_readonly("checkpoint_grace_seconds",
                             &GPUTempSupervisor::checkpoint_grace_seconds)
      .def_property_readonly("switch_on_thermal", &GPUTempSupervisor::switch_on_thermal);
}

void bind_guard(py::module_& module) {
  bind_options<GPUTemperatureGuardOptions>(module, "GuardOptions");
  bind_watcher<GPUTemperatureGuard>(module, "Guard")
      .def(py::init([](GPUTemperatureGuardOptions options) {
        options.while_waiting = raise_on_ctrl_c;
        const py::gil_scoped_release without_gil;
        return GPUTemperatureGuard(std::move(options));
      }))
      .def(
          "_wait_until_safe",
          [](GPUTemperatureGuard& guard, const std::string& context) {
            const auto [temp_c, paused, seconds, checks, critical] = guard.wait_until_safe(context);
            return std::tuple(temp_c, paused, seconds, checks, critical);
          },
          WithoutGil())
      .def_property_readonly("last_temperature_c", &GPUTemperatureGuard::last_temperature_c);
  module.def("repair_action", [](bool paused, double seconds, bool critical) {
    return GPUTempCheckResult{
        .paused = paused, .pause_duration_s = seconds, .critical_seen = critical}
        .repair_action();
  });
}

}  // namespace

PYBIND11_MODULE(_native, module) {
  py::register_exception<GPUTelemetryError>(module, "GPUTelemetryError", PyExc_RuntimeError);
  module.def("read_temperature_from_nvidia_smi", read_temperature_from_nvidia_smi,
             py::arg("nvml_device_index") = 0, WithoutGil(),
             "The temperature in °C by nvidia-smi alone. Raises GPUTelemetryError.");
  bind_supervisor(module);
  bind_guard(module);
}
