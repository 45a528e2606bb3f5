#pragma once

#include <initializer_list>
#include <optional>
#include <utility>
#include <vector>

#include "guard/policy/messages.hpp"

namespace jobwarden::policy {

using Deadline = std::optional<Duration>;

inline Deadline earliest(std::initializer_list<Deadline> deadlines) {
  Deadline first;
  for (const Deadline& due : deadlines) {
    if (due && (!first || *due < *first)) first = due;
  }
  return first;
}

/// What the policy's parts share: the time of the present event, and their answer to it.
class Orders {
 public:
  void set_time(Duration now) { now_ = now; }
  Duration now() const { return now_; }
  bool has_passed(Deadline due) const { return due && now_ >= *due; }

  void give(Action action) { actions_.push_back(std::move(action)); }
  std::vector<Action> take() { return std::exchange(actions_, {}); }

  template <class... Args>
  void say(fmt::format_string<Args...> format, Args&&... args) {
    give(Say{fmt::format(format, std::forward<Args>(args)...), false});
  }
  /// Also goes into the report.
  template <class... Args>
  void warn(fmt::format_string<Args...> format, Args&&... args) {
    give(Say{fmt::format(format, std::forward<Args>(args)...), true});
  }

 private:
  Duration now_{};
  std::vector<Action> actions_;
};

}  // namespace jobwarden::policy
