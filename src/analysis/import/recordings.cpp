#include "analysis/import/recordings.hpp"

#include <malloc.h>

#include <algorithm>
#include <memory>

#include "analysis/import/formats.hpp"
#include "analysis/import/gpu_log_reader.hpp"
#include "analysis/import/job_archive.hpp"
#include "analysis/import/labelled_reader.hpp"
#include "analysis/import/likwid.hpp"
#include "analysis/import/likwid_timeline.hpp"
#include "analysis/import/line_protocol.hpp"
#include "analysis/import/prometheus.hpp"
#include "analysis/import/sample_csv.hpp"
#include "analysis/import/series_limits.hpp"
#include "analysis/import/sysstat.hpp"
#include "analysis/import/wide_csv.hpp"
#include "base/core/text.hpp"
#include "model/samples/node_names.hpp"
#include "model/spool/spool_format.hpp"
#include "model/spool/spool_replay.hpp"

namespace jobwarden {
namespace {

namespace fs = std::filesystem;

struct SampleFile {
  Path path;
  Format format;
  std::function<std::shared_ptr<Input>()> open;
};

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

/// Reads the files that make up one job.
class JobFiles {
 public:
  JobFiles(const ReadOptions& options, bool are_all_samples)
      : options_(options),
        catalogue_(with_columns(options.catalogue, options.columns)),
        import_(catalogue_, options.zone, options.resources),
        // Other formats need room of their own.
        packed_(std::make_shared<PackedReadings>(options.resources.memory_cap /
                                                 (are_all_samples ? 1 : 4))),
        stays_packed_(are_all_samples) {
    import_.pieces.piece_bytes = options.piece_bytes;
  }

  void read(Input& input, Format format) {
    switch (format) {
      case Format::sample_csv:
        return read_sample_csv(input, import_, *packed_, import_.pieces);
      case Format::wide_csv:
        return labelled_.read(
            input, wide_csv_format(catalogue_,
                                   meanings_by_rows(input.peek(), input.name(), options_.columns),
                                   options_.start));
      case Format::line_protocol:
        return labelled_.read(input, line_protocol_format());
      case Format::prometheus:
        return labelled_.read(input, prometheus_format());
      case Format::prometheus_answers:
        for (const auto& warning : read_prometheus_answers(input, labelled_)) import_.warn(warning);
        return;
      case Format::sadf:
        return labelled_.read(input, sadf_format());
      case Format::likwid:
        return likwid_.read(input);
      case Format::likwid_timeline:
        return timelines_.push_back(read_likwid_timeline(input, import_));
      case Format::gpu_log:
        std::ranges::move(read_gpu_log(input, import_), std::back_inserter(gpu_logs_));
    }
  }

  SampleSet finish() && {
    SampleSet& samples = import_.samples;
    std::exchange(packed_, nullptr)->hand_over(samples);
    if (!stays_packed_) stow_packed_nodes();
    name_nodes();
    import_.times.require_plausible();
    labelled_.finish();
    merge_node_aliases(samples);
    // Lines that named no node have now been given one.
    name_nodes_by(samples);
    add_gpu_logs(std::move(gpu_logs_), options_.start, import_);
    likwid_.finish();
    place_timelines();
    place_undated(options_.start, import_);
    place_untimed(options_.start, options_.end, import_);
    import_.unnamed_nodes.rename_if_single(samples);
    sort_readings(samples);
    samples.stowed_bytes = import_.shelf->bytes_in_memory();
    if (!stays_packed_) ::malloc_trim(0);
    return std::move(samples);
  }

 private:
  /// The other readers join their tracks to these.
  void stow_packed_nodes() {
    MemoryNeed::of(import_.samples).nodes_at_once(options_.resources);
    for (auto& [name, node] : import_.samples.nodes) {
      load(node);
      import_.shelf->stow(node);
    }
  }

  void name_nodes() {
    for (const GpuLog& log : gpu_logs_) {
      if (!log.node.empty()) import_.samples.nodes[log.node];
    }
    for (const auto& named : {labelled_.close(), likwid_.nodes()}) {
      for (const std::string& node : named) import_.samples.nodes[node];
    }
    merge_node_aliases(import_.samples);
    name_nodes_by(import_.samples);
  }

  /// The node of --nodes, or else those that the files name.
  void name_nodes_by(const SampleSet& samples) {
    std::vector<std::string> named;
    named.reserve(samples.nodes.size());
    for (const auto& [node, tracks] : samples.nodes) named.push_back(node);
    if (named.empty() && options_.usual_node) named = {*options_.usual_node};
    import_.unnamed_nodes = UnnamedNodes(options_.node ? std::vector{*options_.node} : named);
  }

  void place_timelines() {
    for (std::size_t at = 0; at < timelines_.size(); ++at) {
      Undated& timeline = timelines_[at];
      const auto named = import_.unnamed_nodes.named_node_of(timeline.file);
      timeline.node = named ? find_node(import_.samples, *named).value_or(*named)
                            : import_.unnamed_nodes.numbered(at, timeline.file);
      import_.undated.push_back(std::move(timeline));
    }
  }

  const ReadOptions& options_;
  Catalogue catalogue_;
  Import import_;
  std::shared_ptr<PackedReadings> packed_;
  bool stays_packed_;
  LabelledReader labelled_{import_,
                           options_.node.value_or(options_.usual_node.value_or("unknown"))};
  LikwidReader likwid_{import_, options_.regions};
  std::vector<Undated> timelines_;
  std::vector<GpuLog> gpu_logs_;
};

Recording read_files(const std::vector<SampleFile>& files, const ReadOptions& options) {
  JobFiles job(options, std::ranges::count(files, Format::sample_csv, &SampleFile::format) ==
                            std::ssize(files));
  for (const SampleFile& file : files) job.read(*file.open(), file.format);
  SampleSet samples = std::move(job).finish();
  require_few_series(samples, files.size() == 1 ? files[0].path.string() : "the input");
  if (samples.nodes.empty()) {
    throw Failure("{} has a header but no samples{}",
                  files.back().path == "-" ? "standard input" : files.back().path.string(),
                  samples.warnings.empty() ? "" : ": " + samples.warnings.back());
  }
  return {std::move(samples)};
}

bool is_of_an_archive(const Path& path, std::string_view start) {
  const std::string name = path.filename();
  return (name == "meta.json" || name.starts_with("data.json")) && !is_prometheus_answer(start);
}

void require_headings(const std::vector<ColumnMeaning>& columns,
                      const std::set<std::string>& headings) {
  for (const ColumnMeaning& column : columns) {
    if (headings.contains(column.heading)) continue;
    throw Failure(
        "--column: no CSV with a time column has the heading {}{}", excerpt(column.heading),
        headings.empty() ? ""
                         : ", only " + printable(join({headings.begin(), headings.end()}, ", ")));
  }
}

}  // namespace

FoundRecordings find_recordings(const std::vector<Path>& paths, const ReadOptions& options) {
  FoundRecordings found;
  std::vector<SampleFile> files;
  std::vector<Path> archives;
  std::set<std::string> headings;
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
    } else if (is_of_an_archive(path, input->peek())) {
      archives.push_back(path.has_parent_path() ? path.parent_path() : ".");
    } else {
      files.push_back(
          {path, detect_format(input->peek(), input->name(), options.catalogue, options.columns),
           open});
      if (!options.columns.empty()) headings.merge(headings_in(input->peek(), options.columns));
    }
  }
  require_headings(options.columns, headings);
  std::set<Path> seen;
  for (const Path& folder : archives) {
    if (!seen.insert(fs::weakly_canonical(fs::absolute(folder))).second) continue;
    const double share =
        static_cast<double>(seen.size() - 1) / static_cast<double>(archives.size());
    found.readers.emplace_back([folder, share, &options] {
      if (options.progress) options.progress("job archives", share);
      return read_job_archive(folder, options.catalogue, options.zone, options.resources);
    });
  }
  if (!files.empty())
    found.readers.emplace_back([files, &options] { return read_files(files, options); });
  found.is_collection = found.is_collection || found.readers.size() > 1;
  return found;
}

}  // namespace jobwarden
