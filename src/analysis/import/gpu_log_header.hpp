#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/samples/catalogue.hpp"

namespace jobwarden {

/// `nvidia-smi` with --query-gpu, with dmon, and plain; `dcgmi dmon`; and `amd-smi`.
enum class GpuTool : std::uint8_t { query, dmon, tables, dcgm, amd };

/// The header of a log that has a row for each GPU.
struct GpuLogHeader {
  struct Heading {
    std::string name;  ///< In lower case.
    std::string unit;

    bool operator==(const Heading&) const = default;
  };

  /// Nothing if the line is not one.
  static std::optional<GpuLogHeader> parse(std::string_view line, const Catalogue& catalogue);

  const char* mappings() const;
  /// Of the first of these that it has.
  std::optional<std::size_t> position(std::initializer_list<std::string_view> names) const;

  bool operator==(const GpuLogHeader&) const = default;

  GpuTool tool = GpuTool::query;
  char separator = ',';  ///< A space stands for any run of them.
  std::vector<Heading> headings;
};

}  // namespace jobwarden
