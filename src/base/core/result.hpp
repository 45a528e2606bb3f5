#pragma once

#include <fmt/format.h>

#include <cstdint>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

// Before its version 1.2, the library lets a result be dropped unseen.
namespace tl {
template <class T, class E>
class [[nodiscard]] expected;  // NOLINT(readability-identifier-naming): its name
}  // namespace tl

#include <tl/expected.hpp>

namespace jobwarden {

/// What a caller can act on without reading the message.
enum class ErrorKind : std::uint8_t {
  broken,     ///< Something did not work, or could not be understood.
  not_found,  ///< What was asked for does not exist.
  refused,    ///< It could be done, but would lose something or is ambiguous.
  too_new     ///< A later jobwarden wrote it, so it must be left as it is.
};

struct Error {
  explicit Error(std::string text, ErrorKind of_kind = ErrorKind::broken)
      : message(std::move(text)), kind(of_kind) {}

  std::string message;  ///< One line, for the user.
  ErrorKind kind;

  bool operator==(const Error&) const = default;
};

/// A value, or the reason there is none. For absences that the caller carries on from.
template <class T>
using Result = tl::expected<T, Error>;

template <class... Args>
tl::unexpected<Error> because(fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Error(fmt::format(format, std::forward<Args>(args)...)));
}

template <class... Args>
tl::unexpected<Error> because(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args) {
  return tl::unexpected(Error(fmt::format(format, std::forward<Args>(args)...), kind));
}

/// An Error that ends a command.
class Failure : public std::runtime_error {
 public:
  explicit Failure(const Error& error) : std::runtime_error(error.message), kind_(error.kind) {}

  template <class... Args>
  Failure(ErrorKind kind, fmt::format_string<Args...> format, Args&&... args)
      : Failure(Error(fmt::format(format, std::forward<Args>(args)...), kind)) {}

  template <class... Args>
  explicit Failure(fmt::format_string<Args...> format, Args&&... args)
      : Failure(ErrorKind::broken, format, std::forward<Args>(args)...) {}

  ErrorKind kind() const { return kind_; }

 private:
  ErrorKind kind_;
};

template <class T>
T or_throw(Result<T> result) {
  if (!result) throw Failure(result.error());
  if constexpr (!std::is_void_v<T>) return *std::move(result);
}

/// For a file or a store in a format that this jobwarden does not know yet.
inline Failure later_format(std::string_view what, std::int64_t format, std::int64_t latest) {
  return {ErrorKind::too_new, "{} has format {}, from a later jobwarden; this one reads up to {}",
          what, format, latest};
}

}  // namespace jobwarden
