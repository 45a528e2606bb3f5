#pragma once

#include <string_view>
#include <vector>

#include "node/gpu/gpu.hpp"

/// The fallback for NVML. Each call runs nvidia-smi, for at most 5 s a time.
namespace jobwarden::nvidia_smi {

/// Empty if there is no such program, no driver or no GPU; an error if there is one that fails.
Result<std::vector<Gpu>> list();

GpuReading read(const Gpu& gpu);

/// The core temperature alone, by the query that every driver knows.
Result<double> read_temperature(int index);

/// The output of `nvidia-smi -L`.
std::vector<Gpu> parse_list(std::string_view text);

/// Takes the card's limits from the output of `nvidia-smi -q -d TEMPERATURE`.
void parse_limits(std::string_view text, Gpu& gpu);

}  // namespace jobwarden::nvidia_smi
