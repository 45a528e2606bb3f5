#pragma once

#include <algorithm>
#include <vector>

#include "base/core/time.hpp"

namespace jobwarden {

/// The part of a node or a GPU that is a job's, as other jobs come and go.
class Shares {
 public:
  /// In time order. Times that no period has are not the job's.
  void add(Span span, double share) {
    if (!periods_.empty() && periods_.back().share == share &&
        periods_.back().span.end == span.start) {
      periods_.back().span.end = span.end;
    } else {
      periods_.push_back({span, share});
    }
  }

  bool changes() const { return periods_.size() > 1; }

  /// The seconds of `span`, each weighted by the share that the job had then.
  double seconds_in(Span span) const {
    auto period = std::ranges::upper_bound(periods_, span.start, {},
                                           [](const Period& one) { return one.span.end; });
    double seconds = 0;
    for (; period != periods_.end() && period->span.start < span.end; ++period)
      seconds += period->share * to_seconds(period->span.overlap(span));
    return seconds;
  }

  /// Over all the periods, or `otherwise` if there are none.
  double mean_or(double otherwise) const {
    if (!changes()) return periods_.empty() ? otherwise : periods_.front().share;
    const Span all{periods_.front().span.start, periods_.back().span.end};
    return seconds_in(all) / to_seconds(all.length());
  }

 private:
  struct Period {
    Span span;
    double share;
  };

  std::vector<Period> periods_;
};

}  // namespace jobwarden
