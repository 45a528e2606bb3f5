#pragma once

#include "analysis/import/shelf.hpp"

namespace jobwarden {

struct GpuRow {
  Time time;
  std::size_t line = 0;
  std::uint32_t block = 0;         ///< Goes up at each header and each date line.
  std::uint32_t dates_before = 0;  ///< The number of date lines above it.
  std::uint32_t model = 0;         ///< The same for rows with the same name of the card.
};

/// The rows of a log that name the same card, or that name none, in the order of the file. They
/// are kept on the shelf, column by column.
class GpuRows {
 public:
  GpuRows(std::shared_ptr<Shelf> shelf, std::string own_uuid, std::string own_label)
      : uuid(std::move(own_uuid)), label(std::move(own_label)), shelf_(std::move(shelf)) {}

  /// `values` are by the number of their metric, with NaN for a missing reading.
  void add(const GpuRow& row, std::span<const double> values);
  /// Has to follow the last add().
  void shelve();

  std::size_t size() const { return size_; }
  const GpuRow& first() const { return first_; }
  const GpuRow& last() const { return last_; }
  const std::shared_ptr<Shelf>& shelf() const { return shelf_; }
  bool has_readings_of(std::size_t metric) const {
    return metric < is_measured_.size() && is_measured_[metric] != 0;
  }

  std::vector<GpuRow> rows() const;
  void for_each(const std::function<void(const GpuRow&, std::span<const double>)>& visit) const;
  void set_times(const std::function<Time(const GpuRow&)>& time_of);

  /// A track for each of the metrics, in time order and without repeated rows. Throws Failure with
  /// the line if the rows cover some time twice with different readings.
  std::vector<GaugeTrack> tracks(std::span<const std::size_t> metrics,
                                 const std::string& file) const;

  std::string uuid;
  std::string label;  ///< Its index, or what else the log calls it. Empty if the rows do not say.
  std::size_t last_cell_size = 0;

 private:
  struct Chunk {
    std::size_t first_word = 0;
    std::size_t rows = 0;
    std::size_t metrics = 0;
    Span span;
  };

  std::vector<double> column(std::size_t metric) const;

  std::shared_ptr<Shelf> shelf_;
  std::vector<Chunk> chunks_;
  std::vector<std::uint64_t> waiting_;  // Row by row.
  std::size_t waiting_rows_ = 0;
  std::size_t metrics_ = 0;
  std::vector<char> is_measured_;
  std::size_t size_ = 0;
  GpuRow first_;
  GpuRow last_;
  bool rises_ = true;
};

}  // namespace jobwarden
