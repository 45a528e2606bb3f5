#pragma once

#include <jobwarden/gpu_temp_guard.hpp>

#include "front/library/thermometer.hpp"
#include "guard/policy/guard_options.hpp"

/// What both classes of the library do with their options.
namespace jobwarden {

/// Throws std::invalid_argument unless the value is above 0 and of a sane size.
double require_positive(double value, std::string_view name);

/// `enabled` says only that a GPU is wanted. Throws std::invalid_argument.
GuardOptions checked_options(const GPUTemperatureGuardOptions& options);

/// Whether there is a GPU to guard, readable or not. Adds the card that `device` names in a process
/// with this environment to those that the options and the thermometer watch.
bool finds_gpu(Thermometer& thermometer, GuardOptions& options, const Environment& environment,
               const LogFunction& log_fn);

/// An error of the log function is not the guard's: it is dropped.
void log_line(const LogFunction& log_fn, const std::string& text);

/// Throws GPUTelemetryError for an error.
template <class Value>
Value or_telemetry_error(Result<Value> result) {
  if (!result)
    throw GPUTelemetryError("cannot read the GPU temperature: " + result.error().message);
  return *std::move(result);
}

}  // namespace jobwarden
