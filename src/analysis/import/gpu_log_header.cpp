#include "analysis/import/gpu_log_header.hpp"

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

// Names that amd-smi has, and that a logger of one's own is unlikely to.
constexpr auto kAmdColumns = std::to_array<std::string_view>(
    {"average_socket_power", "current_socket_power", "gfx", "gfx_activity", "gfx_clk", "gfx_clock",
     "gfx_usage", "hotspot", "hotspot_temperature", "socket_power", "used_vram", "vram_total"});

/// Which tool's the headings are, if any's.
std::optional<GpuTool> tool_of(const GpuLogHeader& header, const Catalogue& catalogue) {
  const bool is_spaced = header.separator == ' ';
  const auto has_any = [&](const auto& is_known) {
    return std::ranges::any_of(header.headings, is_known, &GpuLogHeader::Heading::name);
  };
  const auto is_of_smi = [&](const std::string& name) {
    return is_nvidias(name, is_spaced, catalogue);
  };
  const auto is_of_amd = [](const std::string& name) {
    return std::ranges::count(kAmdColumns, name) > 0;
  };
  if (is_spaced && header.position({"entity"}) == 0) return GpuTool::dcgm;
  if (is_spaced)
    return header.position({"gpu"}) && has_any(is_of_smi) ? std::optional(GpuTool::dmon)
                                                          : std::nullopt;
  if (has_any(is_of_smi)) return GpuTool::query;
  return header.position({"gpu"}) && has_any(is_of_amd) ? std::optional(GpuTool::amd)
                                                        : std::nullopt;
}

void settle_names(GpuLogHeader& header) {
  auto& headings = header.headings;
  while (headings.back().name.empty()) headings.pop_back();
  const bool is_monitor = header.tool == GpuTool::amd && !header.position({"edge", "hotspot"});
  for (auto& [name, unit] : headings) {
    std::ranges::replace(name, ' ', '_');
    std::erase(unit, ' ');
    if (is_monitor && name == "mem") name = "mem_utilization";
  }
  // Its rows start with two words, as "GPU 0".
  if (header.tool == GpuTool::dcgm) headings.insert(headings.begin() + 1, {"gpu"});
}

GpuLogHeader::Heading heading_of(std::string_view cell) {
  const auto open = std::min(cell.find('['), cell.size());
  const auto unit = cell.substr(std::min(open + 1, cell.size()));
  return {lower_case(trim(cell.substr(0, open))),
          std::string(trim(unit.substr(0, unit.find(']'))))};
}

}  // namespace

std::optional<GpuLogHeader> GpuLogHeader::parse(std::string_view line, const Catalogue& catalogue) {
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
    GpuLogHeader header{.separator = separator};
    std::ranges::transform(cells, std::back_inserter(header.headings), heading_of);
    if (const auto tool = tool_of(header, catalogue)) {
      header.tool = *tool;
      settle_names(header);
      return header;
    }
  }
  return std::nullopt;
}

const char* GpuLogHeader::mappings() const {
  if (tool == GpuTool::dcgm) return "dcgm";
  return tool == GpuTool::amd ? "amd_smi" : "nvidia_smi";
}

std::optional<std::size_t> GpuLogHeader::position(
    std::initializer_list<std::string_view> names) const {
  for (const auto name : names) {
    const auto found = std::ranges::find(headings, name, &Heading::name);
    if (found != headings.end()) return found - headings.begin();
  }
  return std::nullopt;
}

}  // namespace jobwarden
