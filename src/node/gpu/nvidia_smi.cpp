#include "node/gpu/nvidia_smi.hpp"

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "base/os/spawn.hpp"

namespace jobwarden::nvidia_smi {
namespace {

constexpr Duration kLimit = std::chrono::seconds(5);
constexpr std::string_view kAllFields =
    "temperature.gpu,uuid,temperature.memory,utilization.gpu,power.draw,memory.used,"
    "clocks_throttle_reasons.sw_thermal_slowdown,clocks_throttle_reasons.hw_thermal_slowdown";
constexpr std::size_t kFieldCount = 8;

Result<CommandOutput> query(std::string_view fields, const std::string& gpu) {
  return capture({"nvidia-smi", fmt::format("--query-gpu={}", fields),
                  "--format=csv,noheader,nounits", "-i", gpu},
                 kLimit);
}

tl::unexpected<Error> complaint(std::string_view output) {
  return because("nvidia-smi: {}", printable(split(trim(output), '\n').front().substr(0, 120)));
}

Result<double> number_in(std::string_view cell) {
  if (const auto number = parse_number<double>(trim(cell))) return *number;
  if (cell.find("N/A") != std::string_view::npos) return not_reported();
  return complaint(cell);
}

/// The answer's cells. Warnings, as of a corrupt infoROM, come on lines of their own.
std::vector<std::string_view> cells_of(const CommandOutput& output) {
  for (const auto line : split(trim(output.text), '\n')) {
    if (!line.starts_with("WARNING")) return split(line, ',');
  }
  return {""};
}

Result<double> temperature_in(const Result<CommandOutput>& output) {
  if (!output) return tl::unexpected(output.error());
  if (output->exit_code != 0 && output->text.empty()) {
    return because("nvidia-smi: exit code {}", output->exit_code);
  }
  const auto cells = cells_of(*output);
  // Exit code 14 only adds the warning about the infoROM.
  if (cells.size() != 1 || (output->exit_code != 0 && output->exit_code != 14)) {
    return complaint(output->text);
  }
  return number_in(cells.front()).and_then(plausible_temperature);
}

Result<double> throttled(std::string_view by_software, std::string_view by_hardware) {
  if (trim(by_software) == "Active" || trim(by_hardware) == "Active") return 100;
  if (trim(by_software) == "Not Active" || trim(by_hardware) == "Not Active") return 0;
  return not_reported();
}

bool speaks_of_a_gpu(const CommandOutput& output) {
  const auto says = [&](std::string_view words) {
    return output.text.find(words) != std::string::npos;
  };
  constexpr auto kFaults = std::to_array<std::string_view>(
      {"GPU is lost", "requires reset", "Unknown Error", "mismatch", "device handle"});
  return std::ranges::any_of(kFaults, says) ||
         (output.exit_code == 0 && !trim(output.text).empty() && !says("No devices"));
}

}  // namespace

std::vector<Gpu> parse_list(std::string_view text) {
  constexpr std::string_view kUuid = " (UUID: ";
  std::vector<Gpu> gpus;
  for (auto line : split(text, '\n')) {
    line = trim(line);
    const auto colon = line.find(": ");
    const auto mark = line.rfind(kUuid);
    if (mark == std::string_view::npos || colon > mark || !line.ends_with(')')) continue;
    const std::string uuid(line.substr(mark + kUuid.size(), line.size() - mark - kUuid.size() - 1));
    if (line.starts_with("MIG ") && !gpus.empty()) {
      gpus.back().mig_uuids.push_back(uuid);
    } else if (const auto index = parse_number<int>(line.substr(4, colon - 4));
               index && line.starts_with("GPU ")) {
      gpus.push_back({*index, uuid, std::string(trim(line.substr(colon + 1, mark - colon - 1)))});
    }
  }
  return gpus;
}

void parse_limits(std::string_view text, Gpu& gpu) {
  for (const auto line : split(text, '\n')) {
    const auto sides = split(line, ':');
    const auto value = words(sides.back());
    const auto number = value.empty() ? std::nullopt : parse_number<double>(value.front());
    const auto name = trim(sides.front());
    if (name == "GPU Slowdown Temp") gpu.slowdown_c = absolute_limit(number.value_or(0));
    if (name == "GPU Slowdown T.Limit Temp") gpu.slowdown_margin_c = number;
    if (name == "Memory Max Operating Temp")
      gpu.memory_limit_c = absolute_limit(number.value_or(0));
  }
}

Result<std::vector<Gpu>> list() {
  const auto listing = capture({"nvidia-smi", "-L"}, kLimit);
  if (!listing) return tl::unexpected(listing.error());
  std::vector<Gpu> gpus = parse_list(listing->text);
  for (Gpu& gpu : gpus) {
    const auto limits =
        capture({"nvidia-smi", "-q", "-d", "TEMPERATURE", "-i", std::to_string(gpu.index)}, kLimit);
    if (limits) parse_limits(limits->text, gpu);
  }
  if (!gpus.empty() || listing->exit_code == 127) return gpus;
  // Wrappers and restricted builds may answer queries without being able to list.
  const auto first = query("temperature.gpu", "0");
  const auto temperature = temperature_in(first);
  if (temperature) return std::vector<Gpu>(1);
  if (!first || speaks_of_a_gpu(*first)) return tl::unexpected(temperature.error());
  return gpus;
}

Result<double> read_temperature(int index) {
  return temperature_in(query("temperature.gpu", std::to_string(index)));
}

GpuReading read(const Gpu& gpu) {
  const bool has_margin = gpu.slowdown_margin_c.has_value();
  const std::string fields =
      fmt::format("{}{}", kAllFields, has_margin ? ",temperature.gpu.tlimit" : "");
  const std::size_t count = kFieldCount + (has_margin ? 1 : 0);
  auto output = query(fields, std::to_string(gpu.index));
  if (!output || output->exit_code == 127) return {.core_c = temperature_in(output)};
  auto cells = cells_of(*output);
  // One field that the driver does not know fails the whole query.
  if (cells.size() != count && output->text.find("No devices") == std::string::npos) {
    return {.core_c = read_temperature(gpu.index)};
  }
  // The indices close up when a card falls off the bus.
  if (!gpu.uuid.empty() && (cells.size() != count || trim(cells[1]) != gpu.uuid)) {
    output = query(fields, gpu.uuid);
    if (!output) return {.core_c = tl::unexpected(output.error())};
    cells = cells_of(*output);
  }
  if (cells.size() != count) return {.core_c = complaint(output->text)};
  GpuReading reading{.core_c = number_in(cells[0]).and_then(plausible_temperature),
                     .memory_c = number_in(cells[2]).and_then(plausible_temperature),
                     .utilization_percent = number_in(cells[3]),
                     .power_w = number_in(cells[4]),
                     .memory_used_bytes = number_in(cells[5]).map(
                         [](double mebibytes) { return mebibytes * 0x1p20; }),
                     .throttled_percent = throttled(cells[6], cells[7])};
  if (has_margin) apply_margin(gpu, number_in(cells.back()), reading);
  if (gpu.own_instances)
    reading.memory_used_bytes = because("only NVML gives the memory of a MIG instance");
  return reading;
}

}  // namespace jobwarden::nvidia_smi
