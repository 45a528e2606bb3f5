#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/os/files.hpp"
#include "model/job/job_report.hpp"

namespace jobwarden::fuzz {

/// A parser, with what is done to its result. It may refuse an input by throwing Failure, but must
/// take each of its seeds.
struct Target {
  std::string name;
  void (*read)(std::string_view input);
  std::vector<std::string> seeds;
};

std::vector<Target> recording_targets();
std::vector<Target> storage_targets();
std::vector<Target> option_targets();
std::vector<Target> scheduler_targets();
std::vector<Target> sensor_targets();
std::vector<Target> all_targets();

void read_or_refuse(const Target& target, std::string_view input);

/// A folder that goes at the exit.
const Path& scratch();
Path scratch_file(const Path& name, std::string_view content);

/// An input that stands for several files has them between form feeds. Absent ones are empty.
std::vector<std::string_view> parts_of(std::string_view input, std::size_t count);

/// As text, JSON and a page.
void show(const JobReport& report);

/// Aborts otherwise.
void require(bool holds, const char* what);

}  // namespace jobwarden::fuzz
