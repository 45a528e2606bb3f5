#include "model/samples/formula.hpp"

#include <muParser.h>

#include <algorithm>
#include <cmath>

#include "base/core/result.hpp"
#include "base/core/text.hpp"
#include "model/samples/chain.hpp"

namespace jobwarden {
namespace {

/// muparser would overwrite the input.
bool assigns(std::string_view text) {
  for (std::size_t at = 1; at + 1 < text.size(); ++at) {
    if (text[at] == '=' && text[at + 1] != '=' &&
        std::string_view("=<>!").find(text[at - 1]) == std::string_view::npos)
      return true;
  }
  return false;
}

}  // namespace

struct Formula::Compiled {
  mu::Parser parser;
  std::vector<double> amounts;
  double seconds = 0;
  std::optional<Chain> chain;
};

Formula::Formula() = default;
Formula::Formula(Formula&&) noexcept = default;
Formula& Formula::operator=(Formula&&) noexcept = default;
Formula::~Formula() = default;

Formula::Formula(const std::string& text, double base_power_w)
    : compiled_(std::make_unique<Compiled>()) {
  constexpr std::size_t kLongest = 4096;
  if (text.size() > kLongest)
    throw Failure("bad formula {}: it has more than {} characters", excerpt(text), kLongest);
  mu::Parser& parser = compiled_->parser;
  try {
    // With the dot of a statistic, as in gpu_temperature.max.
    parser.DefineNameChars((std::string(parser.ValidNameChars()) + ".").c_str());
    parser.DefineConst("base_power_w", base_power_w);
    parser.DefineVar("t", &compiled_->seconds);
    parser.SetExpr(text);
    for (const auto& [name, address] : parser.GetUsedVar()) {
      if (name != "t") inputs_.push_back(name);
    }
    compiled_->amounts.resize(inputs_.size());
    for (std::size_t input = 0; input < inputs_.size(); ++input) {
      parser.DefineVar(inputs_[input], &compiled_->amounts[input]);
    }
    parser.Eval();
    if (parser.GetNumResults() != 1)
      throw Failure("bad formula '{}': a comma makes it several; write 0.5, not 0,5", text);
    if (assigns(text)) throw Failure("bad formula '{}': leave out the '=' and its left side", text);
  } catch (const mu::ParserError& error) {
    throw Failure("bad formula '{}': {}", text, error.GetMsg());
  }
  compiled_->chain = Chain::parse(text, inputs_, base_power_w);
}

Formula Formula::identity(std::string input) {
  Formula formula;
  formula.inputs_.push_back(std::move(input));
  return formula;
}

std::optional<double> Formula::evaluate(std::span<const double> amounts, double seconds) {
  double value = 0;
  evaluate_all(amounts, {&seconds, 1}, {&value, 1});
  if (!std::isfinite(value)) return std::nullopt;
  return value;
}

void Formula::evaluate_all(std::span<const double> amounts, std::span<const double> seconds,
                           std::span<double> values) {
  if (!compiled_) {
    std::ranges::copy(amounts.first(values.size()), values.begin());
  } else if (auto& chain = compiled_->chain) {
    chain->evaluate(amounts, seconds, values);
  } else {
    for (std::size_t at = 0; at < values.size(); ++at) {
      std::ranges::copy(amounts.subspan(at * inputs_.size(), inputs_.size()),
                        compiled_->amounts.begin());
      compiled_->seconds = seconds[at];
      values[at] = compiled_->parser.Eval();
    }
  }
}

}  // namespace jobwarden
