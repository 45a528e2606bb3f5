#pragma once

#include "analysis/import/gpu_log_header.hpp"

namespace jobwarden {

/// Turns the tables that plain `nvidia-smi` draws into rows. Each card has two or three lines.
class SmiTables {
 public:
  static bool is_title(std::string_view line);
  /// Of the rows.
  static const GpuLogHeader& header();

  /// Whether the line belongs to a drawn table.
  bool is_drawn(std::string_view line) const;
  /// Returns a card's row once it is whole.
  std::optional<std::string> take(std::string_view line);

 private:
  bool has_begun_ = false;
  bool is_among_cards_ = false;
  bool is_after_rule_ = false;
  std::string card_;  // Its index, while its second line is awaited.
};

}  // namespace jobwarden
