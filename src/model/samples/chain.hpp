#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace jobwarden {

/// A formula that is worked out from left to right, as `a * 64 / t + 1` is, and nearly all are. It
/// takes a whole series through one operation at a time, which is several times as fast as
/// muparser.
class Chain {
 public:
  /// `text` is a valid formula of these inputs. Nothing if it is no chain.
  static std::optional<Chain> parse(std::string_view text, const std::vector<std::string>& inputs,
                                    double base_power_w);

  /// As Formula::evaluate_all().
  void evaluate(std::span<const double> amounts, std::span<const double> seconds,
                std::span<double> values) const;

 private:
  struct Link {
    char operation = '+';
    std::optional<std::size_t> input;
    std::optional<double> constant;  ///< With neither, the operand is `t`.
  };

  std::vector<Link> links_;
  std::size_t inputs_ = 0;
};

}  // namespace jobwarden
