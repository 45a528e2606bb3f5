#pragma once

#include <string_view>

#include "base/core/result.hpp"

/// A member that points to the function `name`, in a struct whose first member is `library`.
#define JOBWARDEN_LOADED(name) decltype(::name)* const name = library.find<decltype(::name)>(#name)

namespace jobwarden {

/// A library loaded with dlopen. It is never unloaded: a call into a driver may not return.
class SharedLibrary {
 public:
  static Result<SharedLibrary> open(const char* name);
  /// Throws Failure, which begins with `need`, if it is not installed.
  static SharedLibrary require(const char* name, std::string_view need);

  /// Null if the library lacks it.
  template <class Function>
  Function* find(const char* symbol) const {
    return reinterpret_cast<Function*>(address_of(symbol));
  }

 private:
  explicit SharedLibrary(void* handle) : handle_(handle) {}
  void* address_of(const char* symbol) const;

  void* handle_;
};

}  // namespace jobwarden
