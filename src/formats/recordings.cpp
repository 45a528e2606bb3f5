#include "formats/recordings.hpp"

#include <memory>

#include "core/text.hpp"
#include "formats/input.hpp"
#include "formats/job_archive.hpp"
#include "formats/sample_csv.hpp"
#include "samples/node_names.hpp"
#include "store/spool_format.hpp"
#include "store/spool_replay.hpp"

namespace jobwarden {
namespace {

namespace fs = std::filesystem;

/// Opens the input again where that is possible, so that thousands of files need not stay open.
using InputOpener = std::function<std::shared_ptr<Input>()>;

InputOpener opener_for(const Path& path, const std::shared_ptr<Input>& opened) {
  std::error_code ignored;
  if (path == "-" || !fs::is_regular_file(path, ignored)) return [opened] { return opened; };
  return [path] { return std::make_shared<Input>(path); };
}

Recording read_tables(const std::vector<InputOpener>& tables, const Catalogue& catalogue) {
  Recording recording;
  std::string name;
  for (const auto& open : tables) {
    const auto input = open();
    read_sample_csv(*input, catalogue, recording.samples);
    name = input->name();
  }
  if (recording.samples.nodes.empty()) throw Failure("{} has a header but no samples", name);
  merge_node_aliases(recording.samples);
  sort_readings(recording.samples);
  return recording;
}

}  // namespace

FoundRecordings find_recordings(const std::vector<Path>& paths, const Catalogue& catalogue) {
  std::vector<RecordingReader> readers;
  std::vector<InputOpener> tables;
  std::set<Path> archives;
  bool has_tree = false;
  const auto add_archive = [&](const Path& folder) {
    if (!archives.insert(fs::weakly_canonical(fs::absolute(folder))).second) return;
    readers.emplace_back([folder, &catalogue] { return read_job_archive(folder, catalogue); });
  };
  for (const Path& path : paths) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      const auto folders = find_job_archives(path);
      if (folders.empty()) throw Failure("{} holds no job archive (no meta.json)", path.string());
      for (const Path& folder : folders) add_archive(folder);
      has_tree = has_tree || folders.front() != path;
      continue;
    }
    const auto input = std::make_shared<Input>(path);
    if (looks_like_spool(input->peek())) {
      readers.emplace_back(
          [open = opener_for(path, input)] { return replay_spool(open()->read_rest()); });
    } else if (!trim(input->peek()).starts_with('{')) {
      tables.push_back(opener_for(path, input));
    } else if (path.filename() == "meta.json" ||
               path.filename().native().starts_with("data.json")) {
      add_archive(path.has_parent_path() ? path.parent_path() : ".");
    } else {
      throw Failure("{} is JSON; for a job archive, give its folder", input->name());
    }
  }
  if (!tables.empty()) {
    readers.emplace_back([tables, &catalogue] { return read_tables(tables, catalogue); });
  }
  return {readers, has_tree || readers.size() > 1};
}

}  // namespace jobwarden
