#pragma once

// Tells the supervisor of an exception that nobody catches.

#include <cxxabi.h>

#include <cstdlib>
#include <exception>
#include <typeinfo>

#include "control_socket.hpp"

namespace jobwarden::checkpoint_detail {

inline void tell_exception(const std::exception& error) {
  // Never freed, as the process is ending.
  const char* type = abi::__cxa_demangle(typeid(error).name(), nullptr, nullptr, nullptr);
  const std::string message = error.what();
  ControlSocket socket;
  socket.send(std::string("exception ") + (type != nullptr ? type : "std::exception") + " " +
              message.substr(0, message.find('\n')).substr(0, 500));
  // It hangs up once it has heard, and would not hear a process that is gone.
  socket.receive(true);
}

/// The handler that was there is still called.
inline void watch_for_uncaught_exceptions() {
  if (variable("JOBWARDEN_CONTROL").empty()) return;
  static const std::terminate_handler earlier = std::set_terminate([] {
    try {
      if (const auto uncaught = std::current_exception()) std::rethrow_exception(uncaught);
    } catch (const std::exception& error) {
      tell_exception(error);
    } catch (...) {
      tell_exception(std::exception());
    }
    if (earlier != nullptr) earlier();
    std::abort();
  });
}

}  // namespace jobwarden::checkpoint_detail
