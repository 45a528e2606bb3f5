#pragma once

#include <microhttpd.h>

#include "base/os/shared_library.hpp"

#define JOBWARDEN_MHD_FUNCTION(name) \
  decltype(::name)* const name = library.find<decltype(::name)>(#name)

namespace jobwarden {

/// libmicrohttpd, loaded on first use. Linked, it would load GnuTLS into every process of a `run`.
struct Microhttpd {
  /// Throws Failure if it is not installed.
  static const Microhttpd& get() {
    static const Microhttpd loaded{
        or_throw(SharedLibrary::open("libmicrohttpd.so.12").map_error([](const auto& why) {
          return Error("the portal needs libmicrohttpd (Debian's libmicrohttpd12): " + why.message);
        }))};
    return loaded;
  }

  SharedLibrary library;
  JOBWARDEN_MHD_FUNCTION(MHD_add_response_header);
  JOBWARDEN_MHD_FUNCTION(MHD_create_response_from_buffer);
  JOBWARDEN_MHD_FUNCTION(MHD_destroy_response);
  JOBWARDEN_MHD_FUNCTION(MHD_get_connection_info);
  JOBWARDEN_MHD_FUNCTION(MHD_get_connection_values_n);
  JOBWARDEN_MHD_FUNCTION(MHD_queue_response);
  JOBWARDEN_MHD_FUNCTION(MHD_start_daemon);
  JOBWARDEN_MHD_FUNCTION(MHD_stop_daemon);
};

}  // namespace jobwarden

#undef JOBWARDEN_MHD_FUNCTION
