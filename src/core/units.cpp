#include "core/units.hpp"

#include <array>
#include <cmath>

namespace jobwarden {
namespace {

struct Prefix {
  std::string_view symbol;
  double factor;
};

constexpr auto kDecimalPrefixes =
    std::to_array<Prefix>({{"", 1}, {"k", 1e3}, {"M", 1e6}, {"G", 1e9}, {"T", 1e12}, {"P", 1e15}});
constexpr auto kOtherPrefixes = std::to_array<Prefix>({{"K", 1e3},
                                                       {"E", 1e18},
                                                       {"m", 1e-3},
                                                       {"u", 1e-6},
                                                       {"Ki", 0x1p10},
                                                       {"Mi", 0x1p20},
                                                       {"Gi", 0x1p30},
                                                       {"Ti", 0x1p40}});

struct Base {
  std::string_view spelling;
  std::string_view name;
  bool takes_prefix = true;
};

constexpr auto kBases = std::to_array<Base>({{"B", "B"},
                                             {"B/s", "B/s"},
                                             {"Flop/s", "Flop/s"},
                                             {"Flops", "Flop/s"},
                                             {"F/s", "Flop/s"},
                                             {"Hz", "Hz"},
                                             {"J", "J"},
                                             {"W", "W"},
                                             {"Wh", "Wh"},
                                             {"Byte", "B"},
                                             {"Bytes", "B"},
                                             {"bytes", "B"},
                                             {"Byte/s", "B/s"},
                                             {"Bytes/s", "B/s"},
                                             {"bytes/s", "B/s"},
                                             {"bytes/sec", "B/s"},
                                             {"Flops/s", "Flop/s"},
                                             {"FLOP/s", "Flop/s"},
                                             {"Watt", "W"},
                                             {"watts", "W"},
                                             {"Percent", "%", false},
                                             {"percent", "%", false},
                                             {"IPC", "1", false},
                                             {"degC", "°C", false}});

struct Unit {
  std::string_view base;
  double factor = 1;
  bool takes_prefix = false;
};

Unit parse_unit(std::string_view text) {
  for (const auto& base : kBases) {
    if (!text.ends_with(base.spelling)) continue;
    const auto symbol = text.substr(0, text.size() - base.spelling.size());
    for (const auto& prefix : kDecimalPrefixes) {
      if (prefix.symbol == symbol) return {base.name, prefix.factor, base.takes_prefix};
    }
    for (const auto& prefix : kOtherPrefixes) {
      if (prefix.symbol == symbol) return {base.name, prefix.factor, base.takes_prefix};
    }
  }
  return {text};
}

}  // namespace

std::optional<double> unit_factor(std::string_view from, std::string_view to) {
  const Unit source = parse_unit(from);
  const Unit target = parse_unit(to);
  if (source.base != target.base) return std::nullopt;
  return source.factor / target.factor;
}

ScaledUnit readable_unit(std::string_view unit, double value) {
  const Unit parsed = parse_unit(unit);
  if (!parsed.takes_prefix) return {std::string(unit)};
  Prefix best = kDecimalPrefixes.front();
  for (const auto& prefix : kDecimalPrefixes) {
    if (std::abs(value) * parsed.factor >= prefix.factor) best = prefix;
  }
  return {std::string(best.symbol).append(parsed.base), best.factor / parsed.factor};
}

}  // namespace jobwarden
