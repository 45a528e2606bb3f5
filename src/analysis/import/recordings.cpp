#include "analysis/import/recordings.hpp"

#include <algorithm>
#include <memory>

#include "analysis/import/job_archive.hpp"
#include "analysis/import/likwid.hpp"
#include "analysis/import/line_protocol.hpp"
#include "analysis/import/nvidia_smi_header.hpp"
#include "analysis/import/nvidia_smi_log.hpp"
#include "analysis/import/sample_csv.hpp"
#include "analysis/import/sample_header.hpp"
#include "analysis/import/series_limits.hpp"
#include "base/core/text.hpp"
#include "model/samples/node_names.hpp"
#include "model/spool/spool_format.hpp"
#include "model/spool/spool_replay.hpp"

namespace jobwarden {
namespace {

namespace fs = std::filesystem;

enum class Format : std::uint8_t { sample_csv, line_protocol, likwid, nvidia_smi };

struct SampleFile {
  Path path;
  Format format;
  std::function<std::shared_ptr<Input>()> open;
};

/// By the first line that belongs to one. A sample CSV's reader says best what is wrong otherwise.
Format detect_format(std::string_view start, const Catalogue& catalogue) {
  while (!start.empty()) {
    const std::string_view line = start.substr(0, start.find_first_of("\r\n"));
    start.remove_prefix(std::min(line.size() + 1, start.size()));
    if (is_sample_csv_header(line)) break;
    if (is_likwid_line(line)) return Format::likwid;
    if (NvidiaSmiHeader::parse(line, catalogue)) return Format::nvidia_smi;
    if (!line.starts_with('#') && is_protocol_line(line)) return Format::line_protocol;
  }
  return Format::sample_csv;
}

/// Opens the input again where that is possible, so that thousands of files need not stay open.
auto opener_for(const Path& path, const std::shared_ptr<Input>& opened,
                const ReadOptions& options) {
  std::error_code ignored;
  const bool reopens = path != "-" && fs::is_regular_file(path, ignored);
  return [path, kept = reopens ? nullptr : opened, &options] {
    const auto tell = [path, &options](double share) {
      if (options.progress) options.progress(path, share);
    };
    return kept ? kept : std::make_shared<Input>(path, tell);
  };
}

/// The node of --nodes, or else those that the files name.
std::vector<std::string> named_nodes(const ReadOptions& options,
                                     const std::vector<GpuLog>& gpu_logs, SampleSet& samples) {
  for (const GpuLog& log : gpu_logs) {
    if (!log.node.empty()) samples.nodes[log.node];
  }
  merge_node_aliases(samples);
  if (options.node) return {*options.node};
  if (samples.nodes.empty() && options.usual_node) return {*options.usual_node};
  std::vector<std::string> named;
  named.reserve(samples.nodes.size());
  for (const auto& [node, tracks] : samples.nodes) named.push_back(node);
  return named;
}

Recording read_files(const std::vector<SampleFile>& files, const ReadOptions& options) {
  Import import(options.catalogue, options.zone);
  LineProtocolReader protocol(import,
                              options.node.value_or(options.usual_node.value_or("unknown")));
  LikwidReader likwid(import, options.regions);
  std::vector<GpuLog> gpu_logs;
  const auto new_packed = [&] { return std::make_shared<PackedReadings>(options.memory_cap); };
  auto packed = new_packed();
  const bool stays_packed =
      std::ranges::count(files, Format::sample_csv, &SampleFile::format) == std::ssize(files);
  const auto read = [&](const SampleFile& file) {
    const auto input = file.open();
    if (file.format == Format::sample_csv) {
      read_sample_csv(*input, import, *packed, {options.threads});
      if (stays_packed) return;
      // The other readers work on tracks, and of two readings the later file's counts.
      std::exchange(packed, new_packed())->hand_over(import.samples);
      for (auto& [name, node] : import.samples.nodes) unpack(node);
    } else if (file.format == Format::line_protocol) {
      protocol.read(*input);
    } else if (file.format == Format::likwid) {
      likwid.read(*input);
    } else {
      std::ranges::move(read_nvidia_smi_log(*input, import), std::back_inserter(gpu_logs));
    }
  };
  std::ranges::for_each(files, read);
  packed->hand_over(import.samples);
  protocol.finish();
  import.times.require_plausible();
  import.unnamed_nodes = UnnamedNodes(named_nodes(options, gpu_logs, import.samples));
  add_gpu_logs(std::move(gpu_logs), options.start, import);
  likwid.finish();
  place_undated(options.start, import);
  place_untimed(options.start, options.end, import);
  import.unnamed_nodes.rename_if_single(import.samples);
  if (import.samples.nodes.empty()) {
    throw Failure("{} has a header but no samples",
                  files.back().path == "-" ? "standard input" : files.back().path.string());
  }
  require_few_series(import.samples, "the input");
  sort_readings(import.samples);
  return {std::move(import.samples)};
}

}  // namespace

FoundRecordings find_recordings(const std::vector<Path>& paths, const ReadOptions& options) {
  FoundRecordings found;
  std::vector<SampleFile> files;
  std::vector<Path> archives;
  for (const Path& path : paths) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      const auto folders = find_job_archives(path);
      if (folders.empty()) throw Failure("{} holds no job archive (no meta.json)", path.string());
      archives.insert(archives.end(), folders.begin(), folders.end());
      found.is_collection = found.is_collection || folders.front() != path;
      continue;
    }
    const auto input = std::make_shared<Input>(path);
    const auto open = opener_for(path, input, options);
    if (looks_like_spool(input->peek())) {
      found.readers.emplace_back([open] { return replay_spool(open()->read_rest()); });
    } else if (!trim(input->peek()).starts_with('{')) {
      files.push_back({path, detect_format(input->peek(), options.catalogue), open});
    } else if (path.filename() == "meta.json" ||
               path.filename().native().starts_with("data.json")) {
      archives.push_back(path.has_parent_path() ? path.parent_path() : ".");
    } else {
      throw Failure("{} is JSON; for a job archive, give its folder", input->name());
    }
  }
  std::set<Path> seen;
  for (const Path& folder : archives) {
    if (!seen.insert(fs::weakly_canonical(fs::absolute(folder))).second) continue;
    const double share =
        static_cast<double>(seen.size() - 1) / static_cast<double>(archives.size());
    found.readers.emplace_back([folder, share, &options] {
      if (options.progress) options.progress("job archives", share);
      return read_job_archive(folder, options.catalogue, options.zone);
    });
  }
  if (!files.empty())
    found.readers.emplace_back([files, &options] { return read_files(files, options); });
  found.is_collection = found.is_collection || found.readers.size() > 1;
  return found;
}

}  // namespace jobwarden
