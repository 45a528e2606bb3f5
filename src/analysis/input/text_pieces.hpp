#pragma once

#include <memory>

#include "analysis/input/input.hpp"
#include "analysis/input/quick_cells.hpp"
#include "base/core/lanes.hpp"

/// Reading the lines of a file on several threads.
namespace jobwarden {

/// With its readings, a thread's share of the text fits its core's own cache.
inline constexpr std::size_t kPieceBytes = std::size_t{256} << 10U;

/// A lane whose items are some whole lines each, followed by kCellPadding bytes.
class TextLane : public Lane {
 public:
  TextLane(Input& input, std::size_t piece_bytes) : input_(input), piece_bytes_(piece_bytes) {}

  bool take() final {
    text_ = input_.next_lines(piece_bytes_, kCellPadding, room_);
    return !text_.empty();
  }

 protected:
  const std::string& file() const { return input_.name(); }
  std::string_view text() const { return text_; }
  bool has_line_end() const { return !text_.empty() && is_line_end(text_.back()); }

 private:
  Input& input_;
  std::size_t piece_bytes_;
  std::vector<char> room_;
  std::string_view text_;
};

struct TextLine {
  std::string_view text;
  const std::string& file;
  std::size_t number = 0;
  bool is_cut = false;  ///< It is the last, and has no line end.

  std::string where() const { return fmt::format("{}:{}", file, number); }
  std::string cut_warning() const { return cut_line_warning(where(), text); }
};

/// One thread's reader of a format. It first reads a piece ahead of its turn, from what it knew
/// after its last one. If that is not enough, or proves out of date, it reads the piece again in
/// its turn. So only that second way needs to handle what is unusual.
class PieceReader {
 public:
  virtual ~PieceReader() = default;

  /// Touches nothing that other threads use. False gives up. Lines count from the piece's start.
  virtual bool read_ahead(const TextLine& line) = 0;
  /// Keeps what was read ahead, unless the pieces before have outdated it.
  virtual bool keep(std::size_t lines_before) = 0;

  /// Forgets what was read ahead.
  virtual void begin_turn() = 0;
  /// Throws Failure.
  virtual void read(const TextLine& line) = 0;
  virtual void end_turn() = 0;
};

struct PieceOptions {
  std::size_t threads = 1;
  std::size_t piece_bytes = kPieceBytes;
};

void read_in_pieces(Input& input, const PieceOptions& options,
                    const std::function<std::unique_ptr<PieceReader>()>& make_reader);

}  // namespace jobwarden
