#include "base/core/units.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "base/core/text.hpp"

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

// In lower case.
constexpr auto kBases = std::to_array<Base>({{"b", "B"},
                                             {"byte", "B"},
                                             {"bytes", "B"},
                                             {"b/s", "B/s"},
                                             {"b/sec", "B/s"},
                                             {"byte/s", "B/s"},
                                             {"byte/sec", "B/s"},
                                             {"bytes/s", "B/s"},
                                             {"bytes/sec", "B/s"},
                                             {"f/s", "Flop/s"},
                                             {"flop/s", "Flop/s"},
                                             {"flops", "Flop/s"},
                                             {"flops/s", "Flop/s"},
                                             {"hz", "Hz"},
                                             {"j", "J"},
                                             {"joule", "J"},
                                             {"joules", "J"},
                                             {"w", "W"},
                                             {"watt", "W"},
                                             {"watts", "W"},
                                             {"wh", "Wh"},
                                             {"percent", "%", false},
                                             {"ipc", "1", false},
                                             {"count", "1", false},
                                             {"events", "1", false},
                                             {"c", "°C", false},
                                             {"°c", "°C", false},
                                             {"degc", "°C", false}});

struct Unit {
  std::string_view base;
  double factor = 1;
  bool takes_prefix = false;
};

/// Case tells milli from mega, except where there is no milli.
std::optional<double> prefix_factor(std::string_view symbol, const Base& base) {
  const bool indivisible = base.name.starts_with('B') || base.name == "Flop/s";
  const auto is_it = [&](const Prefix& prefix) {
    if (indivisible && prefix.factor < 1) return false;
    return indivisible ? lower_case(prefix.symbol) == lower_case(symbol) : prefix.symbol == symbol;
  };
  if (!base.takes_prefix && !symbol.empty()) return std::nullopt;
  for (const auto& prefix : kDecimalPrefixes) {
    if (is_it(prefix)) return prefix.factor;
  }
  for (const auto& prefix : kOtherPrefixes) {
    if (is_it(prefix)) return prefix.factor;
  }
  return std::nullopt;
}

Unit parse_unit(std::string_view text) {
  const std::string lower = lower_case(text);
  for (const auto& base : kBases) {
    if (!lower.ends_with(base.spelling)) continue;
    const std::size_t at = text.size() - base.spelling.size();
    // "Mb" and "mb/s" may be bits.
    const bool may_be_bits = text[at] == 'b' && (base.spelling.starts_with("b/") ||
                                                 (base.spelling == "b" && text != lower));
    if (const auto factor = prefix_factor(text.substr(0, at), base); factor && !may_be_bits)
      return {base.name, *factor, base.takes_prefix};
  }
  return {text};
}

}  // namespace

bool is_known_unit(std::string_view text) {
  return text != "1" && std::ranges::count(kBases, parse_unit(text).base, &Base::name) > 0;
}

std::optional<double> unit_factor(std::string_view from, std::string_view to) {
  if (from == to) return 1;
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

std::string format_figure(double value) {
  const double size = std::abs(value);
  if (size == 0) return "0";
  if (size >= 1e7 || size < 1e-4) return fmt::format("{:.1e}", value);
  if (size >= 99.95) return fmt::format("{:.0f}", value);
  if (size >= 9.995) return fmt::format("{:.1f}", value);
  if (size >= 0.0995) return fmt::format("{:.2f}", value);
  return fmt::format("{:.2g}", value);
}

std::string format_figure(std::optional<double> value) {
  return value ? format_figure(*value) : "-";
}

}  // namespace jobwarden
