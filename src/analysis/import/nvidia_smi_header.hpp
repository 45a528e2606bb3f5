#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/samples/catalogue.hpp"

namespace jobwarden {

/// The header of `nvidia-smi --query-gpu=... --format=csv` or of `dmon`.
struct NvidiaSmiHeader {
  struct Heading {
    std::string name;  ///< In lower case.
    std::string unit;
  };

  /// Nothing if the line is not one.
  static std::optional<NvidiaSmiHeader> parse(std::string_view line, const Catalogue& catalogue);

  bool of_dmon() const { return separator == ' '; }

  /// Of the first of these that it has.
  std::optional<std::size_t> position(std::initializer_list<std::string_view> names) const;
  std::optional<std::size_t> node_position() const {
    return position({"hostname", "host", "node"});
  }

  char separator = ',';
  std::vector<Heading> headings;
};

}  // namespace jobwarden
