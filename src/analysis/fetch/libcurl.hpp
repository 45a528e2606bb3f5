#pragma once

#include <curl/curl.h>

#include "base/os/shared_library.hpp"

#define JOBWARDEN_LIBCURL_FUNCTION(name) \
  decltype(::curl_##name)* const name = library.find<decltype(::curl_##name)>("curl_" #name)

namespace jobwarden {

/// libcurl, loaded on first use. Linked, it would load its dozens of libraries into every `run`.
struct Libcurl {
  /// Throws Failure if it is not installed.
  static const Libcurl& get() {
    static const Libcurl loaded{
        or_throw(SharedLibrary::open("libcurl.so.4").map_error([](const auto& why) {
          return Error("--prometheus needs libcurl (Debian's libcurl4): " + why.message);
        }))};
    return loaded;
  }

  SharedLibrary library;
  JOBWARDEN_LIBCURL_FUNCTION(easy_cleanup);
  JOBWARDEN_LIBCURL_FUNCTION(easy_escape);
  JOBWARDEN_LIBCURL_FUNCTION(easy_getinfo);
  JOBWARDEN_LIBCURL_FUNCTION(easy_init);
  JOBWARDEN_LIBCURL_FUNCTION(easy_perform);
  JOBWARDEN_LIBCURL_FUNCTION(easy_setopt);
  JOBWARDEN_LIBCURL_FUNCTION(easy_strerror);
  JOBWARDEN_LIBCURL_FUNCTION(free);
  JOBWARDEN_LIBCURL_FUNCTION(slist_append);
  JOBWARDEN_LIBCURL_FUNCTION(slist_free_all);
};

}  // namespace jobwarden

#undef JOBWARDEN_LIBCURL_FUNCTION
