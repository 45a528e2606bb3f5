#include "analysis/report/sparkline.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <vector>

namespace jobwarden {

std::string sparkline(const Cells& cells, std::size_t width) {
  // Without the full block, which would run into the line above.
  constexpr auto kBars = std::to_array<std::string_view>({"▁", "▂", "▃", "▄", "▅", "▆", "▇"});
  std::vector<double> means(width);
  std::vector<int> counts(width);
  for (std::size_t cell = 0; cell < cells.size() && width > 0; ++cell) {
    if (!std::isfinite(cells[cell])) continue;
    const std::size_t bar = cell * width / cells.size();
    means[bar] += (cells[cell] - means[bar]) / ++counts[bar];
  }
  double low = 0;
  double high = 0;
  for (const double mean : means) {
    low = std::min(low, mean);
    high = std::max(high, mean);
  }
  std::string line;
  for (std::size_t bar = 0; bar < width; ++bar) {
    const double height = high > low ? (means[bar] - low) / (high - low) : 0;
    line += counts[bar] == 0 ? " " : kBars.at(std::lround(height * (kBars.size() - 1)));
  }
  return line;
}

}  // namespace jobwarden
