#pragma once

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

namespace jobwarden {

/// Arithmetic over named inputs, `t` and `base_power_w`. One instance serves one thread.
class Formula {
 public:
  /// Throws Failure if the text is not a formula.
  Formula(const std::string& text, double base_power_w);

  /// The formula that is just this input, whatever characters its name has.
  static Formula identity(std::string input);

  Formula(Formula&&) noexcept;
  Formula& operator=(Formula&&) noexcept;
  ~Formula();

  bool is_identity() const { return !compiled_; }
  const std::vector<std::string>& inputs() const { return inputs_; }

  /// `amounts` is in the order of inputs(). A zero divisor gives no value.
  std::optional<double> evaluate(std::span<const double> amounts, double seconds);

  /// Many at once: `amounts` has a row for each of `seconds`. What is not finite is no value.
  void evaluate_all(std::span<const double> amounts, std::span<const double> seconds,
                    std::span<double> values);

 private:
  struct Compiled;
  Formula();

  std::vector<std::string> inputs_;
  std::unique_ptr<Compiled> compiled_;
};

}  // namespace jobwarden
