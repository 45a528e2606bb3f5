#include "store/spool_format.hpp"

#include <zlib.h>

#include <bit>
#include <optional>
#include <type_traits>

namespace jobwarden {
namespace {

constexpr std::string_view kMarker = "\x89JWS";
constexpr std::uint8_t kFormatVersion = 1;
constexpr std::size_t kWordBytes = 4;
constexpr std::size_t kHeadBytes = kMarker.size() + 2 + kWordBytes;  // Marker, version, kind, size.

class Writer {
 public:
  template <class... Values>
  void operator()(const Values&... values) {
    (put(values), ...);
  }
  void fixed(std::uint64_t value, std::size_t size) {
    for (; size > 0; --size, value >>= 8U) bytes += static_cast<char>(value & 0xffU);
  }

  std::string bytes;

 private:
  void put(std::uint64_t value) {
    for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
    bytes += static_cast<char>(value);
  }
  void put(bool value) { put(std::uint64_t{value}); }
  void put(double value) { fixed(std::bit_cast<std::uint64_t>(value), sizeof value); }
  void put(Duration value) { put(static_cast<std::uint64_t>(value.count())); }
  void put(Time value) { put(value.time_since_epoch()); }
  void put(const std::string& text) {
    put(text.size());
    bytes += text;
  }
  void put(const std::optional<std::string>& text) { put(text.value_or("")); }
  template <class First, class Second>
  void put(const std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class Value>
  void put(const Column<Value>& column) {
    (*this)(column.name, column.range, column.values);
  }
  template <class Item>
  void put(const std::vector<Item>& items) {
    put(items.size());
    for (const auto& item : items) put(item);
  }
};

class Reader {
 public:
  explicit Reader(std::string_view bytes) : rest_(bytes) {}

  template <class... Values>
  void operator()(Values&... values) {
    (get(values), ...);
  }
  std::uint64_t fixed(std::size_t size) {
    std::uint64_t value = 0;
    unsigned shift = 0;
    for (const char byte : take(size)) {
      value |= std::uint64_t{static_cast<unsigned char>(byte)} << std::exchange(shift, shift + 8);
    }
    return value;
  }
  bool overran() const { return overran_; }

 private:
  std::string_view take(std::size_t size) {
    overran_ = overran_ || size > rest_.size();
    const auto taken = rest_.substr(0, size);
    rest_.remove_prefix(taken.size());
    return taken;
  }
  std::uint64_t number() {
    std::uint64_t value = 0;
    for (unsigned shift = 0; shift < 64; shift += 7) {
      const std::uint64_t byte = fixed(1);
      value |= (byte & 0x7fU) << shift;
      if (byte < 0x80) break;
    }
    return value;
  }
  void get(std::uint64_t& value) { value = number(); }
  void get(bool& value) { value = number() != 0; }
  void get(double& value) { value = std::bit_cast<double>(fixed(sizeof value)); }
  void get(Duration& value) { value = Duration(static_cast<std::int64_t>(number())); }
  void get(Time& value) { value = Time(Duration(static_cast<std::int64_t>(number()))); }
  void get(std::string& text) { text = take(number()); }
  void get(std::optional<std::string>& text) {
    if (const auto found = take(number()); !found.empty()) text = found;
  }
  template <class First, class Second>
  void get(std::pair<First, Second>& pair) {
    (*this)(pair.first, pair.second);
  }
  template <class Value>
  void get(Column<Value>& column) {
    (*this)(column.name, column.range, column.values);
  }
  template <class Item>
  void get(std::vector<Item>& items) {
    for (auto count = number(); count > 0 && !overran_; --count) get(items.emplace_back());
  }

  std::string_view rest_;
  bool overran_ = false;
};

/// The order of these fields is the format. Add only at the end, or as a new kind of record.
template <class Codec, class Record>
void fields(Codec& codec, Record& record) {
  using Kind = std::remove_const_t<Record>;
  if constexpr (std::is_same_v<Kind, RunHeader>) {
    codec(record.job.id, record.job.cluster, record.job.user, record.job.project, record.job.nodes,
          record.boot_id, record.job.span.start, record.monotonic_start);
  } else if constexpr (std::is_same_v<Kind, Round>) {
    codec(record.boot_id, record.wall, record.monotonic, record.step, record.last, record.counters,
          record.gauges, record.missing);
  } else if constexpr (std::is_same_v<Kind, JobGpus>) {
    codec(record.ids);
  } else if constexpr (std::is_same_v<Kind, NodeShare>) {
    codec(record.job_cpus, record.node_cpus);
  } else {
    codec(record.text);
  }
}

std::uint64_t checksum(std::string_view bytes) {
  return ::crc32_z(0, reinterpret_cast<const Bytef*>(bytes.data()), bytes.size());
}

std::optional<SpoolRecord> blank_record(std::uint64_t kind) {
  if (kind == 0) return RunHeader{};
  if (kind == 1) return Round{};
  if (kind == 2) return JobGpus{};
  if (kind == 3) return NodeShare{};
  if (kind == 4) return Note{};
  return std::nullopt;
}

/// The size of the intact record at the front of `bytes`, after visiting it; else 0.
std::size_t decode_record(std::string_view bytes, const std::function<void(SpoolRecord)>& visit) {
  if (!bytes.starts_with(kMarker) || bytes.size() < kHeadBytes + kWordBytes) return 0;
  Reader head(bytes.substr(kMarker.size()));
  const auto version = head.fixed(1);
  const auto kind = head.fixed(1);
  const std::size_t checked = kHeadBytes + head.fixed(kWordBytes);
  if (checked + kWordBytes > bytes.size() ||
      Reader(bytes.substr(checked)).fixed(kWordBytes) != checksum(bytes.substr(0, checked))) {
    return 0;
  }
  if (version > kFormatVersion) {
    throw Failure("the spool has format {}, from a later jobwarden; this one reads {}", version,
                  kFormatVersion);
  }
  if (auto record = blank_record(kind)) {
    Reader body(bytes.substr(kHeadBytes, checked - kHeadBytes));
    std::visit([&](auto& blank) { fields(body, blank); }, *record);
    if (body.overran()) return 0;
    visit(*std::move(record));
  }
  return checked + kWordBytes;
}

}  // namespace

std::string encode(const SpoolRecord& record) {
  Writer body;
  std::visit([&](const auto& filled) { fields(body, filled); }, record);
  Writer frame;
  frame.bytes = kMarker;
  frame.fixed(kFormatVersion, 1);
  frame.fixed(record.index(), 1);
  frame.fixed(body.bytes.size(), kWordBytes);
  frame.bytes += body.bytes;
  frame.fixed(checksum(frame.bytes), kWordBytes);
  return frame.bytes;
}

bool looks_like_spool(std::string_view first_bytes) {
  // Not only at the start, which may be the damaged part.
  return first_bytes.find(kMarker) != std::string_view::npos;
}

std::size_t decode_spool(std::string_view bytes, const std::function<void(SpoolRecord)>& visit) {
  std::size_t damaged = 0;
  while (!bytes.empty()) {
    std::size_t size = decode_record(bytes, visit);
    if (size == 0) {
      size = std::min(bytes.find(kMarker, 1), bytes.size());
      damaged += size;
    }
    bytes.remove_prefix(size);
  }
  return damaged;
}

}  // namespace jobwarden
