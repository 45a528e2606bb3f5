#include "model/spool/plot_encoding.hpp"

#include <zlib.h>

#include "model/spool/varint.hpp"

namespace jobwarden {
namespace {

constexpr char kFirstPlotFormat = 1;  // Its timelines end after `highest`.
constexpr char kPlotFormat = 2;
constexpr std::size_t kLargestPlots = 16U << 20U;
constexpr std::size_t kMostPlotRows = 1024;

class PlotWriter {
 public:
  void count(std::uint64_t value) { append_varint(bytes, value); }

  void text(const std::string& value) {
    count(value.size());
    bytes += value;
  }

  /// Neighbours are alike, so their difference is mostly one byte.
  void cells(const Cells& values, unsigned bits_dropped) {
    count(values.size());
    std::int64_t before = 0;
    for (const float value : values) {
      const std::int64_t code = coarse_code(value, bits_dropped);
      const std::int64_t step = code - std::exchange(before, code);
      count(step < 0 ? -2 * step - 1 : 2 * step);
    }
  }

  void plot_rows(const std::vector<PlotRow>& rows, unsigned bits_dropped) {
    count(rows.size());
    for (const PlotRow& row : rows) {
      text(row.name);
      count(row.members);
      cells(row.cells, bits_dropped);
    }
  }

  std::string bytes;
};

class PlotReader {
 public:
  explicit PlotReader(std::string_view bytes) : bytes_(bytes) {}

  std::uint64_t count() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const auto byte = static_cast<unsigned char>(take(1).front());
      value |= static_cast<std::uint64_t>(byte & 0x7fU) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }

  /// Of things that take a byte or more each.
  std::size_t length() { return at_most_left(count()); }

  /// Of timelines, heat maps or their rows, which take far more memory than bytes.
  std::size_t rows() {
    const std::size_t found = length();
    if (found > kMostPlotRows) throw Failure("they have more than {} rows", kMostPlotRows);
    return found;
  }

  std::string text() { return std::string(take(count())); }

  Cells cells(unsigned bits_dropped) {
    Cells values(length());
    std::uint32_t code = 0;
    for (float& value : values) {
      const auto step = static_cast<std::uint32_t>(count());
      code += step % 2 == 0 ? step / 2 : ~(step / 2);
      value = from_coarse_code(code, bits_dropped);
    }
    return values;
  }

  std::vector<PlotRow> plot_rows(unsigned bits_dropped) {
    std::vector<PlotRow> found(rows());
    for (PlotRow& row : found)
      row = {text(), static_cast<std::int64_t>(count()), cells(bits_dropped)};
    return found;
  }

  std::string_view rest() const { return bytes_; }

 private:
  std::size_t at_most_left(std::size_t size) const {
    if (size > bytes_.size()) throw Failure("they are cut short");
    return size;
  }

  std::string_view take(std::size_t size) {
    const std::string_view taken = bytes_.substr(0, at_most_left(size));
    bytes_.remove_prefix(size);
    return taken;
  }

  std::string_view bytes_;
};

Plots read_plots(PlotReader in, char format) {
  Plots plots;
  for (auto* peak : {&plots.peaks.gflops, &plots.peaks.memory_gb_s}) {
    if (const std::uint64_t bits = in.count(); bits != 0) *peak = std::bit_cast<double>(bits);
  }
  plots.timelines.resize(in.rows());
  for (Timeline& line : plots.timelines) {
    line.metric = in.text();
    line.members = static_cast<std::int64_t>(in.count());
    for (Cells* cells : {&line.median, &line.lowest, &line.highest})
      *cells = in.cells(kTimelineBitsDropped);
    if (format == kFirstPlotFormat) continue;
    line.each = in.plot_rows(kTimelineBitsDropped);
    for (Cells* cells : {&line.least, &line.most}) *cells = in.cells(kTimelineBitsDropped);
  }
  plots.heat_maps.resize(in.rows());
  for (HeatMap& map : plots.heat_maps) {
    map.metric = in.text();
    map.rows = in.plot_rows(kHeatBitsDropped);
  }
  return plots;
}

std::string write_plots(const Plots& plots) {
  PlotWriter out;
  for (const auto& peak : {plots.peaks.gflops, plots.peaks.memory_gb_s})
    out.count(std::bit_cast<std::uint64_t>(peak.value_or(0)));
  out.count(plots.timelines.size());
  for (const Timeline& line : plots.timelines) {
    out.text(line.metric);
    out.count(line.members);
    for (const Cells* cells : {&line.median, &line.lowest, &line.highest})
      out.cells(*cells, kTimelineBitsDropped);
    out.plot_rows(line.each, kTimelineBitsDropped);
    for (const Cells* cells : {&line.least, &line.most}) out.cells(*cells, kTimelineBitsDropped);
  }
  out.count(plots.heat_maps.size());
  for (const HeatMap& map : plots.heat_maps) {
    out.text(map.metric);
    out.plot_rows(map.rows, kHeatBitsDropped);
  }
  return out.bytes;
}

}  // namespace

std::string encode_plots(const Plots& plots) {
  const std::string plain = write_plots(plots);
  uLongf size = compressBound(plain.size());
  std::string packed(size, '\0');
  if (compress(reinterpret_cast<Bytef*>(packed.data()), &size,
               reinterpret_cast<const Bytef*>(plain.data()), plain.size()) != Z_OK) {
    throw Failure("cannot compress the plots");
  }
  PlotWriter head{{kPlotFormat}};
  head.count(plain.size());
  return head.bytes + packed.substr(0, size);
}

Result<Plots> decode_plots(std::string_view bytes) {
  if (!bytes.starts_with(kPlotFormat) && !bytes.starts_with(kFirstPlotFormat))
    return because("their format is unknown");
  try {
    PlotReader head(bytes.substr(1));
    uLongf size = std::min(head.count(), kLargestPlots);
    std::string plain(size, '\0');
    if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                   reinterpret_cast<const Bytef*>(head.rest().data()),
                   head.rest().size()) != Z_OK) {
      return because("they are damaged");
    }
    return read_plots(PlotReader(plain), bytes.front());
  } catch (const Failure& failure) {
    return because("{}", failure.what());
  }
}

}  // namespace jobwarden
