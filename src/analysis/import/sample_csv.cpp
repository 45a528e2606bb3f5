#include "analysis/import/sample_csv.hpp"

#include "analysis/import/sample_lines.hpp"
#include "base/core/lanes.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// How far the file has been taken in.
struct CsvProgress {
  Import& import;
  PackedReadings& readings;
  SampleDialect dialect;
  std::size_t lines = 0;
  std::size_t last_time_size = 0;
};

/// It parses its lines before those ahead of them are done, on the guess that they leave the
/// dialect as it is. If they did not, it parses them again.
class CsvLane final : public TextLane {
 public:
  CsvLane(Input& input, CsvProgress& progress, std::size_t piece_bytes)
      : TextLane(input, piece_bytes),
        file_(progress),
        guess_(progress.dialect),
        lines_(progress.import.catalogue, progress.import.zone, progress.readings) {}

  void work() override { parsed_ = has_line_end() ? &lines_.parse(text(), guess_) : nullptr; }

  void finish() override {
    if (!has_line_end()) {
      parsed_ = &lines_.parse_unended(text(), file_.dialect, file_.last_time_size);
    } else if (guess_ != file_.dialect) {
      parsed_ = &lines_.parse(text(), file_.dialect);
    }
    file_.import.times.add(parsed_->times, file(), file_.lines);
    file_.lines += parsed_->lines;
    if (!has_line_end() && lines_.looks_cut()) {
      warn_of_cut();
    } else if (parsed_->error) {
      throw Failure("{}: {}", where(), *parsed_->error);
    }
    file_.readings.append(parsed_->readings);
    require_few_series(file_.readings.counts(), file());
    if (parsed_->last_time_size > 0) file_.last_time_size = parsed_->last_time_size;
    guess_ = file_.dialect = lines_.dialect();
  }

 private:
  std::string where() const { return fmt::format("{}:{}", file(), file_.lines); }

  void warn_of_cut() {
    file_.import.warn(
        parsed_->error ? cut_line_warning(where(), text())
                       : fmt::format("{}: the last line, {}, has no line end and a shorter value "
                                     "than before; it may be cut short",
                                     where(), excerpt(text())));
  }

  CsvProgress& file_;
  SampleDialect guess_;
  SampleLines lines_;
  const SampleLines::Parsed* parsed_ = nullptr;
};

}  // namespace

void read_sample_csv(Input& input, Import& import, PackedReadings& readings,
                     const PieceOptions& options) {
  CsvProgress file{import, readings, {find_sample_header(input)}, input.line_number()};
  readings.start_file(input.name());
  run_lanes(options.threads,
            [&] { return std::make_unique<CsvLane>(input, file, options.piece_bytes); });
}

}  // namespace jobwarden
