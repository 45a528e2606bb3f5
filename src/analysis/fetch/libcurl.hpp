#pragma once

#include <curl/curl.h>

#include "base/os/shared_library.hpp"

namespace jobwarden {

/// libcurl, loaded on first use. Linked, it would load its dozens of libraries into every `run`.
struct Libcurl {
  /// Throws Failure if it is not installed.
  static const Libcurl& get() {
    static const Libcurl loaded{
        SharedLibrary::require("libcurl.so.4", "--prometheus needs libcurl (Debian's libcurl4)")};
    return loaded;
  }

  SharedLibrary library;
  JOBWARDEN_LOADED(curl_easy_cleanup);
  JOBWARDEN_LOADED(curl_easy_escape);
  JOBWARDEN_LOADED(curl_easy_getinfo);
  JOBWARDEN_LOADED(curl_easy_init);
  JOBWARDEN_LOADED(curl_easy_perform);
  JOBWARDEN_LOADED(curl_easy_setopt);
  JOBWARDEN_LOADED(curl_easy_strerror);
  JOBWARDEN_LOADED(curl_free);
  JOBWARDEN_LOADED(curl_slist_append);
  JOBWARDEN_LOADED(curl_slist_free_all);
};

}  // namespace jobwarden
