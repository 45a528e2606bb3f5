#include "analysis/import/nvidia_smi_header.hpp"

#include <algorithm>
#include <array>

#include "analysis/input/csv_row.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

// What the fields of a query have before their first dot.
constexpr auto kQueryFamilies = std::to_array<std::string_view>(
    {"clocks", "clocks_event_reasons", "clocks_event_reasons_counters", "clocks_throttle_reasons",
     "ecc", "encoder", "enforced", "fan", "memory", "module", "pci", "pcie", "power", "temperature",
     "utilization"});
constexpr auto kDmonColumns = std::to_array<std::string_view>(
    {"bar1", "mclk", "mem", "pclk", "pviol", "rxpci", "sbecc", "tviol", "txpci"});

bool is_nvidias(const std::string& name, bool of_dmon, const Catalogue& catalogue) {
  const bool mapped =
      std::ranges::count(catalogue.mappings("nvidia_smi"), name, &Mapping::from) > 0;
  if (of_dmon) return mapped || std::ranges::count(kDmonColumns, name) > 0;
  // A query's fields have a dot, which the plain words of other tables lack.
  const auto dot = name.find('.');
  return dot != std::string::npos && name.find_first_of(" ,;\t") == std::string::npos &&
         (mapped || std::ranges::count(kQueryFamilies, name.substr(0, dot)) > 0);
}

NvidiaSmiHeader::Heading heading_of(std::string_view cell) {
  const auto open = std::min(cell.find('['), cell.size());
  const auto unit = cell.substr(std::min(open + 1, cell.size()));
  return {lower_case(trim(cell.substr(0, open))),
          std::string(trim(unit.substr(0, unit.find(']'))))};
}

}  // namespace

std::optional<NvidiaSmiHeader> NvidiaSmiHeader::parse(std::string_view line,
                                                      const Catalogue& catalogue) {
  const auto starts_with_digit = [](std::string_view text) {
    return text.find_first_of("0123456789") == 0;
  };
  line = trim(line);
  if (starts_with_digit(line) || line.find('=') != std::string_view::npos) return std::nullopt;
  const bool of_dmon = line.starts_with('#');
  for (const char separator : of_dmon ? std::string_view(" ") : std::string_view(",\t;")) {
    CsvRow row;
    if (!of_dmon && !row.split(line, separator)) continue;
    const auto cells = of_dmon ? words(line.substr(1)) : row.cells();
    if (std::ranges::any_of(cells, starts_with_digit)) continue;
    NvidiaSmiHeader header{separator};
    std::ranges::transform(cells, std::back_inserter(header.headings), heading_of);
    const auto is_known = [&](const Heading& heading) {
      return is_nvidias(heading.name, of_dmon, catalogue);
    };
    if (std::ranges::any_of(header.headings, is_known) && (!of_dmon || header.position({"gpu"}))) {
      while (header.headings.back().name.empty()) header.headings.pop_back();
      for (auto& [name, unit] : header.headings) {
        std::ranges::replace(name, ' ', '_');
        std::erase(unit, ' ');
      }
      return header;
    }
  }
  return std::nullopt;
}

std::optional<std::size_t> NvidiaSmiHeader::position(
    std::initializer_list<std::string_view> names) const {
  for (const auto name : names) {
    const auto found = std::ranges::find(headings, name, &Heading::name);
    if (found != headings.end()) return found - headings.begin();
  }
  return std::nullopt;
}

}  // namespace jobwarden
