#pragma once

#include <endian.h>

#include <array>
#include <bit>
#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>

/// Reading a cell eight bytes at a time. Each of these may look kCellPadding bytes past the text.
namespace jobwarden {

inline constexpr std::size_t kCellPadding = 32;

/// The first byte is the lowest.
inline std::uint64_t eight_bytes(const char* at) {
  std::uint64_t word = 0;
  std::memcpy(&word, at, sizeof word);
  return le64toh(word);
}

/// The top bit of each byte that is `wanted`.
inline std::uint64_t bytes_equal_to(std::uint64_t word, char wanted) {
  constexpr std::uint64_t kLowBits = 0x7f7f7f7f7f7f7f7f;
  word ^= 0x0101010101010101U * static_cast<unsigned char>(wanted);
  return ~(((word & kLowBits) + kLowBits) | word | kLowBits);
}

/// Up to a separator or a line end, of which one must come.
[[gnu::always_inline]] inline std::string_view take_cell(const char*& at, char separator) {
  const char* start = at;
  std::uint64_t found = 0;
  for (; found == 0; at += found == 0 ? 8 : std::countr_zero(found) / 8) {
    const std::uint64_t word = eight_bytes(at);
    found =
        bytes_equal_to(word, separator) | bytes_equal_to(word, '\n') | bytes_equal_to(word, '\r');
  }
  return {start, at};
}

/// Its upper bits are the better ones.
[[gnu::always_inline]] inline std::uint64_t hash_of_cell(std::string_view cell,
                                                         std::uint64_t hash = 0) {
  constexpr std::uint64_t kMixer = 0x9e3779b97f4a7c15;
  for (; cell.size() > 8; cell.remove_prefix(8))
    hash = std::rotl((hash ^ eight_bytes(cell.data())) * kMixer, 29);
  const std::uint64_t last = cell.empty() ? 0 : eight_bytes(cell.data()) << (64 - 8 * cell.size());
  return (std::rotl(hash, 17) ^ last ^ (last >> 32U)) * kMixer;
}

/// A text that is likely to come again.
class KnownText {
 public:
  explicit KnownText(std::string_view text = "") { assign(text); }

  void assign(std::string_view text) {
    text_ = text;
    std::array<char, kHead> head{};
    const std::size_t size = text.copy(head.data(), kHead);
    words_ = {eight_bytes(head.data()), eight_bytes(&head[8])};
    masks_ = {first_bytes(size), first_bytes(size - std::min<std::size_t>(size, 8))};
  }

  const std::string& text() const { return text_; }

  bool is(std::string_view cell) const {
    const char* at = cell.data();
    return cell.size() == text_.size() && skip(at, at + cell.size());
  }

  /// Moves past the text, if it is next.
  [[gnu::always_inline]] bool skip(const char*& at, const char* end) const {
    const std::uint64_t differing = ((eight_bytes(at) ^ words_[0]) & masks_[0]) |
                                    ((eight_bytes(at + 8) ^ words_[1]) & masks_[1]);
    if (differing != 0) return false;
    if (text_.size() > kHead && !std::string_view(at, end).starts_with(text_)) return false;
    at += text_.size();
    return true;
  }

 private:
  static constexpr std::size_t kHead = 16;

  static std::uint64_t first_bytes(std::size_t count) {
    return count >= 8 ? ~std::uint64_t{0} : (std::uint64_t{1} << (8 * count)) - 1;
  }

  std::array<std::uint64_t, 2> words_{};
  std::array<std::uint64_t, 2> masks_{};
  std::string text_;
};

/// Reads and moves past 1 to 19 digits, which always fit. More of them are left for the caller to
/// stumble over.
[[gnu::always_inline]] inline bool take_digits(const char*& at, std::uint64_t& number) {
  static constexpr std::array<std::uint64_t, 9> kPowers{
      1, 10, 100, 1'000, 10'000, 100'000, 1'000'000, 10'000'000, 100'000'000};
  constexpr std::uint64_t kEachByte = 0x0101010101010101;
  const char* start = at;
  number = 0;
#pragma GCC unroll 3
  for (const unsigned most : {8U, 8U, 3U}) {
    std::uint64_t digits = eight_bytes(at) ^ ('0' * kEachByte);
    // The top bit of each byte that is above 9.
    const std::uint64_t others = ((digits + 0x76 * kEachByte) | digits) & (0x80 * kEachByte);
    const unsigned count = std::min(most, static_cast<unsigned>(std::countr_zero(others)) / 8);
    if (count == 0) break;
    // Neighbours join into numbers of two digits, then four, then eight.
    digits <<= 64 - 8 * count;
    digits = (digits * 10 + (digits >> 8U)) & 0x00ff00ff00ff00ff;
    digits = (digits * 100 + (digits >> 16U)) & 0x0000ffff0000ffff;
    digits = (digits * 10'000 + (digits >> 32U)) & 0xffffffff;
    number = number * kPowers[count] + digits;
    at += count;
    if (count < 8) break;
  }
  return at != start;
}

}  // namespace jobwarden
