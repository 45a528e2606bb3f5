#include "model/job/plots.hpp"

#include <algorithm>

namespace jobwarden {
namespace {

bool same_cells(const Cells& one, const Cells& other) {
  return std::ranges::equal(
      one, other, [](float a, float b) { return a == b || (std::isnan(a) && std::isnan(b)); });
}

}  // namespace

bool Timeline::operator==(const Timeline& other) const {
  return metric == other.metric && members == other.members && same_cells(median, other.median) &&
         same_cells(lowest, other.lowest) && same_cells(highest, other.highest) &&
         each == other.each && same_cells(least, other.least) && same_cells(most, other.most);
}

bool PlotRow::operator==(const PlotRow& other) const {
  return name == other.name && members == other.members && same_cells(cells, other.cells);
}

}  // namespace jobwarden
