#pragma once

#include <cstdint>
#include <string>

namespace jobwarden {

/// As LEB128.
inline void append_varint(std::string& bytes, std::uint64_t value) {
  for (; value >= 0x80; value >>= 7U) bytes += static_cast<char>(value | 0x80U);
  bytes += static_cast<char>(value);
}

}  // namespace jobwarden
