#pragma once

#include <bit>
#include <cstdint>
#include <string_view>

namespace jobwarden {

/// FNV-1a. It names what is stored, so it must never change, which std::hash does not promise.
class StableHash {
 public:
  void add(std::string_view text) {
    for (const char c : text) add_byte(static_cast<unsigned char>(c));
    add_byte(0);
  }
  void add(std::uint64_t number) {
    for (unsigned shift = 0; shift < 64; shift += 8) add_byte((number >> shift) & 0xffU);
  }
  /// Many times as fast as add(), with other results.
  void add_word(std::uint64_t word) { hash_ = std::rotl((hash_ ^ word) * kGoldenRatio, 29); }
  std::uint64_t value() const { return hash_; }

 private:
  static constexpr std::uint64_t kGoldenRatio = 0x9e3779b97f4a7c15;

  void add_byte(std::uint64_t byte) { hash_ = (hash_ ^ byte) * 0x100000001b3; }

  std::uint64_t hash_ = 0xcbf29ce484222325;
};

}  // namespace jobwarden
