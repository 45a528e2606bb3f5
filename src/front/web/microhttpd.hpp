#pragma once

#include <microhttpd.h>

#include "base/os/shared_library.hpp"

namespace jobwarden {

/// libmicrohttpd, loaded on first use. Linked, it would load GnuTLS into every process of a `run`.
struct Microhttpd {
  /// Throws Failure if it is not installed.
  static const Microhttpd& get() {
    static const Microhttpd loaded{SharedLibrary::require(
        "libmicrohttpd.so.12", "the portal needs libmicrohttpd (Debian's libmicrohttpd12)")};
    return loaded;
  }

  SharedLibrary library;
  JOBWARDEN_LOADED(MHD_add_response_header);
  JOBWARDEN_LOADED(MHD_create_response_from_buffer);
  JOBWARDEN_LOADED(MHD_destroy_response);
  JOBWARDEN_LOADED(MHD_get_connection_info);
  JOBWARDEN_LOADED(MHD_get_connection_values_n);
  JOBWARDEN_LOADED(MHD_queue_response);
  JOBWARDEN_LOADED(MHD_start_daemon);
  JOBWARDEN_LOADED(MHD_stop_daemon);
};

}  // namespace jobwarden
