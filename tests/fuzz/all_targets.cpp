#include <cstdlib>
#include <fstream>

#include "analysis/report/html.hpp"
#include "analysis/report/json.hpp"
#include "analysis/report/text.hpp"
#include "base/core/text.hpp"
#include "targets.hpp"

namespace jobwarden::fuzz {

std::vector<Target> all_targets() {
  std::vector<Target> all;
  for (const auto& some : {recording_targets(), storage_targets(), option_targets(),
                           scheduler_targets(), sensor_targets()})
    all.insert(all.end(), some.begin(), some.end());
  return all;
}

void read_or_refuse(const Target& target, std::string_view input) {
  try {
    target.read(input);
  } catch (const Failure& refusal) {
    require(*refusal.what() != '\0', "a refusal gives a reason");
  }
}

const Path& scratch() {
  struct Folder {
    Folder() {
      std::string name = std::filesystem::temp_directory_path() / "jobwarden-fuzz-XXXXXX";
      require(::mkdtemp(name.data()) != nullptr, "a temporary folder can be made");
      path = name;
    }
    ~Folder() {
      std::error_code ignored;
      std::filesystem::remove_all(path, ignored);
    }
    Path path;
  };
  static const Folder folder;
  return folder.path;
}

Path scratch_file(const Path& name, std::string_view content) {
  Path path = scratch() / name;
  std::filesystem::create_directories(path.parent_path());
  std::ofstream(path, std::ios::binary) << content;
  return path;
}

std::vector<std::string_view> parts_of(std::string_view input, std::size_t count) {
  auto parts = split(input, '\f');
  parts.resize(count);
  return parts;
}

void show(const JobReport& report) {
  require(to_text(report, {.all_metrics = true}).find('\x1b') == std::string::npos,
          "no input drives the terminal");
  const std::string json = to_json(report);
  require(valid_utf8(json) == json, "the JSON is UTF-8");
  to_html(report, Catalogue::built_in(), TimeZone::utc());
}

void require(bool holds, const char* what) {
  if (holds) return;
  fmt::print(stderr, "It is not true that {}.\n", what);
  std::abort();
}

}  // namespace jobwarden::fuzz
