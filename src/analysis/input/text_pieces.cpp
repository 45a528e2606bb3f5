#include "analysis/input/text_pieces.hpp"

#include <algorithm>

namespace jobwarden {
namespace {

class ReaderLane final : public TextLane {
 public:
  ReaderLane(Input& input, std::size_t piece_bytes, std::size_t& lines_done,
             std::unique_ptr<PieceReader> reader)
      : TextLane(input, piece_bytes), lines_done_(lines_done), reader_(std::move(reader)) {}

  void work() override {
    is_read_ = has_line_end() && for_each_line(0, [&](const TextLine& line) {
                 return line.text.size() <= kLongestLine && reader_->read_ahead(line);
               });
  }

  void finish() override {
    if (!is_read_ || !reader_->keep(lines_done_)) {
      reader_->begin_turn();
      for_each_line(lines_done_, [&](const TextLine& line) {
        if (line.text.size() > kLongestLine) throw Failure("{}: {}", line.where(), line_too_long());
        reader_->read(line);
        return true;
      });
      reader_->end_turn();
    }
    lines_done_ += lines_;
  }

 private:
  bool for_each_line(std::size_t lines_before, const auto& visit) {
    std::string_view rest = text();
    const bool has_returns = rest.find('\r') != std::string_view::npos;
    for (lines_ = 0; !rest.empty();) {
      const std::size_t length = has_returns
                                     ? std::ranges::find_if(rest, is_line_end) - rest.begin()
                                     : std::min(rest.find('\n'), rest.size());
      if (!visit(TextLine{rest.substr(0, length), file(), lines_before + ++lines_,
                          length == rest.size()}))
        return false;
      rest.remove_prefix(length);
      rest.remove_prefix(std::min<std::size_t>(rest.starts_with("\r\n") ? 2 : 1, rest.size()));
    }
    return true;
  }

  std::size_t& lines_done_;
  std::unique_ptr<PieceReader> reader_;
  std::size_t lines_ = 0;
  bool is_read_ = false;
};

}  // namespace

void read_in_pieces(Input& input, const PieceOptions& options,
                    const std::function<std::unique_ptr<PieceReader>()>& make_reader) {
  std::size_t lines_done = input.line_number();
  run_lanes(options.threads, [&] {
    return std::make_unique<ReaderLane>(input, options.piece_bytes, lines_done, make_reader());
  });
}

}  // namespace jobwarden
