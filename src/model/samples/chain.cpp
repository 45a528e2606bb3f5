#include "model/samples/chain.hpp"

#include <algorithm>
#include <functional>

#include "base/core/text.hpp"

namespace jobwarden {

std::optional<Chain> Chain::parse(std::string_view text, const std::vector<std::string>& inputs,
                                  double base_power_w) {
  Chain chain;
  chain.inputs_ = inputs.size();
  bool has_added = false;
  for (char operation = '+';;) {
    const auto end = text.find_first_of("+-*/");
    const auto operand = trim(text.substr(0, end));
    Link& link = chain.links_.emplace_back(Link{operation});
    if (const auto input = std::ranges::find(inputs, operand); input != inputs.end()) {
      link.input = input - inputs.begin();
    } else if (operand != "t") {
      link.constant = operand == "base_power_w" ? base_power_w : parse_number<double>(operand);
      if (!link.constant) return std::nullopt;
    }
    if (end == std::string_view::npos) return chain;
    operation = text[end];
    text.remove_prefix(end + 1);
    const bool adds = operation == '+' || operation == '-';
    if (has_added && !adds) return std::nullopt;
    has_added = adds;
  }
}

void Chain::evaluate(std::span<const double> amounts, std::span<const double> seconds,
                     std::span<double> values) const {
  std::ranges::fill(values, 0.0);
  if (values.empty()) return;
  for (const Link& link : links_) {
    const double* operands = link.input ? &amounts[*link.input] : seconds.data();
    std::size_t stride = link.input ? inputs_ : 1;
    if (link.constant) {
      operands = &*link.constant;
      stride = 0;
    }
    const auto apply = [&](auto operation) {
      for (std::size_t at = 0; at < values.size(); ++at)
        values[at] = operation(values[at], operands[at * stride]);
    };
    if (link.operation == '+') apply(std::plus{});
    if (link.operation == '-') apply(std::minus{});
    if (link.operation == '*') apply(std::multiplies{});
    if (link.operation == '/') apply(std::divides{});
  }
}

}  // namespace jobwarden
