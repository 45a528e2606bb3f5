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
class CsvLane final : public Lane {
 public:
  CsvLane(Input& input, CsvProgress& file, std::size_t bytes_at_once)
      : input_(input),
        file_(file),
        bytes_at_once_(bytes_at_once),
        guess_(file.dialect),
        lines_(file.import.catalogue, file.import.zone, file.readings) {}

  bool take() override {
    text_ = input_.next_lines(bytes_at_once_, kCellPadding, room_);
    return !text_.empty();
  }

  void work() override { parsed_ = has_line_end() ? &lines_.parse(text_, guess_) : nullptr; }

  void finish() override {
    if (!has_line_end()) {
      parsed_ = &lines_.parse_unended(text_, file_.dialect, file_.last_time_size);
    } else if (guess_ != file_.dialect) {
      parsed_ = &lines_.parse(text_, file_.dialect);
    }
    file_.import.times.add(parsed_->times, input_.name(), file_.lines);
    file_.lines += parsed_->lines;
    if (!has_line_end() && lines_.looks_cut()) {
      warn_of_cut();
    } else if (parsed_->error) {
      throw Failure("{}: {}", where(), *parsed_->error);
    }
    file_.readings.append(parsed_->readings);
    require_few_series(file_.readings.counts(), input_.name());
    if (parsed_->last_time_size > 0) file_.last_time_size = parsed_->last_time_size;
    guess_ = file_.dialect = lines_.dialect();
  }

 private:
  bool has_line_end() const { return !text_.empty() && is_line_end(text_.back()); }
  std::string where() const { return fmt::format("{}:{}", input_.name(), file_.lines); }

  void warn_of_cut() {
    file_.import.warn(
        parsed_->error ? cut_line_warning(where(), text_)
                       : fmt::format("{}: the last line, {}, has no line end and a shorter value "
                                     "than before; it may be cut short",
                                     where(), excerpt(text_)));
  }

  Input& input_;
  CsvProgress& file_;
  std::size_t bytes_at_once_;
  std::vector<char> room_;
  std::string_view text_;
  SampleDialect guess_;
  SampleLines lines_;
  const SampleLines::Parsed* parsed_ = nullptr;
};

}  // namespace

void read_sample_csv(Input& input, Import& import, PackedReadings& readings,
                     const SampleCsvOptions& options) {
  CsvProgress file{import, readings, {find_sample_header(input)}, input.line_number()};
  readings.start_file(input.name());
  run_lanes(options.threads,
            [&] { return std::make_unique<CsvLane>(input, file, options.bytes_at_once); });
}

}  // namespace jobwarden
