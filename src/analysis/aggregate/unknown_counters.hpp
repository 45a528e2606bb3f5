#pragma once

#include "model/job/aggregation.hpp"
#include "model/samples/catalogue.hpp"
#include "model/samples/sample_set.hpp"

namespace jobwarden {

/// Finds the running totals among the names that the catalogue does not know. Their mean says only
/// how long the machine has been up, and nothing says what a rate of theirs would be in.
class UnknownCounters {
 public:
  UnknownCounters(const InputFacts& input, const Catalogue& catalogue)
      : input_(input), catalogue_(catalogue) {}

  /// Needs sorted readings.
  void add(const NodeSamples& node);

  /// Turns those metrics into reasons.
  void withdraw_from(Aggregation& aggregation) const;

 private:
  /// What a name and its unit suggest.
  enum class Hint : std::uint8_t { level, none, total };

  struct Course {
    void add(const GaugeTrack& track);
    bool is_of_a_counter() const;

    Hint hint = Hint::none;
    std::size_t rises = 0;
    std::size_t falls = 0;
    bool is_whole = true;
  };

  Hint hint_of(const std::string& name) const;

  const InputFacts& input_;
  const Catalogue& catalogue_;
  ByName<Course> courses_;
};

}  // namespace jobwarden
