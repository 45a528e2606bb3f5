#include "storage/sql/postgres_binary.hpp"

#include <endian.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>

#include "base/core/overloaded.hpp"
#include "base/core/result.hpp"
#include "base/core/text.hpp"

namespace jobwarden::postgres {
namespace {

// From the server's pg_type.
enum Type : std::uint16_t {
  kBool = 16,
  kBytea = 17,
  kName = 19,
  kInt8 = 20,
  kInt2 = 21,
  kInt4 = 23,
  kText = 25,
  kFloat8 = 701,
  kTextArray = 1009,
  kInt8Array = 1016,
  kFloat8Array = 1022,
  kTimestamptz = 1184,
  kVoid = 2278
};

constexpr std::size_t kNumberItemBytes = 4 + 8;  // Its size, then itself.
constexpr Time kEpoch = std::chrono::sys_days(std::chrono::year(2000) / 1 / 1);

void put_integer(std::string& bytes, std::uint64_t value, std::size_t size) {
  const auto big_endian = std::bit_cast<std::array<char, 8>>(htobe64(value));
  bytes.append(big_endian.end() - size, size);
}

void put(std::string& bytes, std::int64_t value) { put_integer(bytes, value, 8); }
void put(std::string& bytes, double value) { put(bytes, std::bit_cast<std::int64_t>(value)); }
void put(std::string& bytes, const std::string& text) { bytes += valid_utf8(text); }

template <class Write>
void put_with_size(std::string& bytes, Write write) {
  const std::size_t at = bytes.size();
  put_integer(bytes, 0, 4);
  write();
  const std::uint32_t size = htobe32(static_cast<std::uint32_t>(bytes.size() - at - 4));
  std::memcpy(&bytes[at], &size, 4);
}

template <class Item>
void put(std::string& bytes, const std::vector<Item>& items) {
  // Dimensions, whether there are NULLs, the items' type, their number, the first index.
  for (const std::size_t word : std::array<std::size_t, 5>{1, 0, type_of(Item()), items.size(), 1})
    put_integer(bytes, word, 4);
  if constexpr (std::is_arithmetic_v<Item>) {
    // Samples are mostly such arrays, so their room is made once.
    bytes.resize(bytes.size() + items.size() * kNumberItemBytes);
    char* at = bytes.data() + bytes.size() - items.size() * kNumberItemBytes;
    const std::uint32_t size = htobe32(sizeof(Item));
    for (const Item item : items) {
      const std::uint64_t number = htobe64(std::bit_cast<std::uint64_t>(item));
      std::memcpy(at, &size, sizeof size);
      std::memcpy(at + sizeof size, &number, sizeof number);
      at += kNumberItemBytes;
    }
  } else {
    for (const Item& item : items) put_with_size(bytes, [&] { put(bytes, item); });
  }
}

inline std::string_view take(std::string_view& bytes, std::size_t size) {
  if (size > bytes.size()) throw Failure("the store holds a damaged array, or one with a NULL");
  return std::exchange(bytes, bytes.substr(size)).substr(0, size);
}

template <std::size_t Size>
std::uint64_t take_integer(std::string_view& bytes) {
  std::array<char, 8> big_endian{};
  std::memcpy(big_endian.end() - Size, take(bytes, Size).data(), Size);
  return be64toh(std::bit_cast<std::uint64_t>(big_endian));
}

/// The server's times reach further than ours, up to 'infinity'.
Timestamp take_timestamp(std::string_view bytes) {
  using std::chrono::microseconds;
  constexpr auto kFurthest = std::chrono::floor<microseconds>(Time::max() - kEpoch);
  const microseconds since(static_cast<std::int64_t>(take_integer<8>(bytes)));
  return {kEpoch + std::clamp(since, -kFurthest, kFurthest)};
}

template <class Item>
std::vector<Item> take_array(std::string_view bytes) {
  std::vector<Item> items;
  if (take_integer<4>(bytes) == 0) return items;
  take(bytes, 16);
  if constexpr (std::is_arithmetic_v<Item>) items.reserve(bytes.size() / kNumberItemBytes);
  while (!bytes.empty()) {
    std::string_view item = take(bytes, take_integer<4>(bytes));
    if constexpr (std::is_arithmetic_v<Item>) {
      items.push_back(std::bit_cast<Item>(take_integer<8>(item)));
    } else {
      items.emplace_back(item);
    }
  }
  return items;
}

}  // namespace

unsigned type_of(const SqlValue& value) {
  constexpr std::array<unsigned, std::variant_size_v<SqlValue>> kTypes{
      0, kInt8, kFloat8, kText, kBytea, kTimestamptz, kInt8Array, kFloat8Array, kTextArray};
  return kTypes.at(value.index());
}

void append_value(std::string& bytes, const SqlValue& value) {
  std::visit(Overloaded{[](std::monostate) {}, [&](const Blob& blob) { bytes += blob.bytes; },
                        [&](Timestamp stamp) {
                          using std::chrono::microseconds;
                          put(bytes, std::chrono::floor<microseconds>(stamp.time - kEpoch).count());
                        },
                        [&](const auto& other) { put(bytes, other); }},
             value);
}

SqlValue decode_value(unsigned type, std::string_view bytes) {
  switch (type) {
    case kVoid:
      return {};
    case kBool:
      return static_cast<std::int64_t>(take_integer<1>(bytes));
    case kInt2:
      return std::int64_t{static_cast<std::int16_t>(take_integer<2>(bytes))};
    case kInt4:
      return std::int64_t{static_cast<std::int32_t>(take_integer<4>(bytes))};
    case kInt8:
      return static_cast<std::int64_t>(take_integer<8>(bytes));
    case kFloat8:
      return std::bit_cast<double>(take_integer<8>(bytes));
    case kName:
    case kText:
      return std::string(bytes);
    case kBytea:
      return Blob{std::string(bytes)};
    case kTimestamptz:
      return take_timestamp(bytes);
    case kInt8Array:
      return take_array<std::int64_t>(bytes);
    case kFloat8Array:
      return take_array<double>(bytes);
    case kTextArray:
      return take_array<std::string>(bytes);
    default:
      throw Failure("a query gives PostgreSQL's type {}; it needs a CAST", type);
  }
}

std::string copy_data(const std::vector<SqlRow>& rows) {
  // The signature, no flags, no extension.
  std::string bytes = "PGCOPY\n\xff\r\n";
  bytes.resize(bytes.size() + 9);
  for (const SqlRow& row : rows) {
    put_integer(bytes, row.size(), 2);
    for (const SqlValue& value : row) {
      std::holds_alternative<std::monostate>(value)
          ? put_integer(bytes, ~0U, 4)
          : put_with_size(bytes, [&] { append_value(bytes, value); });
    }
  }
  put_integer(bytes, ~0U, 2);
  return bytes;
}

}  // namespace jobwarden::postgres
