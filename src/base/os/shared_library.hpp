#pragma once

#include "base/core/result.hpp"

namespace jobwarden {

/// A library loaded with dlopen. It is never unloaded: a call into a driver may not return.
class SharedLibrary {
 public:
  static Result<SharedLibrary> open(const char* name);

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
