#pragma once

#include <deque>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "base/core/result.hpp"

/// Most collectors write the same thing in different ways: a node, a time, some labels that say
/// which part is meant, and named values.
namespace jobwarden {

/// It refers to the line's text, and to its own `rewritten`.
struct LabelledLine {
  struct Label {
    std::string_view key;
    std::string_view value;
  };
  struct Field {
    std::string_view name;
    std::string_view value;  ///< A number with a point, or empty if it is missing.
    std::string_view unit;
    std::string_view part;  ///< Tells it from another field of the same metric.
  };

  void clear() {
    measurement = node = time = {};
    labels.clear();
    fields.clear();
    if (!rewritten.empty()) rewritten.clear();
  }
  std::string_view keep(std::string text) { return rewritten.emplace_back(std::move(text)); }

  /// Empty if it has none.
  std::string_view label(std::string_view key) const {
    for (const Label& one : labels) {
      if (one.key == key) return one.value;
    }
    return {};
  }

  /// Takes out the first of these labels that has a value.
  std::string_view take_label(std::initializer_list<std::string_view> keys) {
    for (const std::string_view key : keys) {
      for (auto one = labels.begin(); one != labels.end(); ++one) {
        if (one->key != key || one->value.empty()) continue;
        const std::string_view value = one->value;
        labels.erase(one);
        return value;
      }
    }
    return {};
  }

  std::string_view measurement;
  std::string_view node;
  std::string_view time;  ///< Without fields, it is the time of the next lines that have none.
  std::vector<Label> labels;
  std::vector<Field> fields;
  std::deque<std::string> rewritten;
};

/// What holds for all the lines of a format.
struct LabelledKind {
  enum class Unmapped : std::uint8_t {
    kept,      ///< Under its own name.
    named,     ///< Likewise if it is a number, and a warning names it.
    left_out,  ///< A warning names it.
  };

  const char* mappings = "";
  Unmapped unmapped = Unmapped::left_out;
  bool counts_are_doubles = false;
  const char* why_conflict = "do two hosts have one name?";
};

/// Splits lines. What earlier ones have settled, such as a header, is part of the object.
class LabelledFormat {
 public:
  virtual ~LabelledFormat() = default;

  virtual const LabelledKind& kind() const = 0;
  virtual std::unique_ptr<LabelledFormat> clone() const = 0;
  /// Differs between two objects that could split a line differently.
  virtual std::string state() const { return ""; }
  /// `line` is clear, and `text` is not blank.
  virtual Result<void> split(std::string_view text, LabelledLine& line) = 0;
};

}  // namespace jobwarden
