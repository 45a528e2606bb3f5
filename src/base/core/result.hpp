#pragma once

#include <fmt/format.h>

#include <stdexcept>
#include <string>
#include <tl/expected.hpp>
#include <utility>

namespace jobwarden {

/// A value, or the reason there is none. For absences that the caller carries on from.
template <class T>
using Result = tl::expected<T, std::string>;

template <class... Args>
tl::unexpected<std::string> because(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(fmt::format(format, std::forward<Args>(args)...));
}

/// Ends a command. The message is the one line that its user sees.
class Failure : public std::runtime_error {
 public:
  template <class... Args>
  explicit Failure(fmt::format_string<Args...> format, Args&&... args)
      : std::runtime_error(fmt::format(format, std::forward<Args>(args)...)) {}
};

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw Failure("{}", result.error());
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

}  // namespace jobwarden
