#pragma once

#include "base/core/text.hpp"

namespace jobwarden {

/// A label's value in quotes, as Prometheus's text and its queries have it.
inline std::string quoted_label(std::string_view value) {
  std::string text = "\"";
  for (const char c : valid_utf8(value)) {
    if (c == '\\' || c == '"' || c == '\n') text += '\\';
    text += c == '\n' ? 'n' : c;
  }
  return text + '"';
}

}  // namespace jobwarden
