#pragma once

#include <map>
#include <memory>
#include <optional>

#include "base/os/files.hpp"

namespace jobwarden {

struct HttpServer {
  std::string url;  ///< It may hold a user and a password.
  std::optional<Path> headers_file;
  std::optional<Path> ca_file;
};

/// The URL without a last slash, if it is one that a client can use. The error does not repeat it.
Result<std::string> parse_server_url(std::string_view text);

struct HttpAnswer {
  long status = 0;
  std::string body;
  bool is_too_large = false;  ///< Then the body is only its start.
};

/// Keeps its connection between requests, and follows no redirection, which could take the
/// credentials elsewhere. One thread at a time.
class HttpClient {
 public:
  using Form = std::map<std::string, std::string>;

  /// Throws Failure if libcurl is missing, or a file is unusable.
  explicit HttpClient(HttpServer server);

  /// Without the user and the password.
  const std::string& name() const { return name_; }

  /// An error if no whole answer came. Throws Failure if the file of headers is unusable.
  Result<HttpAnswer> post(std::string_view path, const Form& form);

 private:
  HttpServer server_;
  std::string name_;
  std::shared_ptr<void> handle_;
};

}  // namespace jobwarden
