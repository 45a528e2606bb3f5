#pragma once

#include <sys/types.h>

#include <mutex>
#include <set>
#include <variant>

#include "app/query/visits.hpp"
#include "front/web/http.hpp"

/// Who is asking. The portal handles no passwords.
namespace jobwarden {

using Admission = std::variant<Visitor, HttpResponse>;

/// For one person, who has the token that was printed.
class TokenGate {
 public:
  explicit TokenGate(std::uint16_t port);

  const std::string& token() const { return token_; }
  Admission admit(const HttpRequest& request) const;

  /// So that the links need no token. A browser sends it to every port, also to other people's
  /// servers, so it holds only for the user of this machine who made the request.
  std::string cookie_for(const HttpRequest& request) const;

 private:
  std::string secret_of(const HttpRequest& request) const;

  std::string cookie_name_;
  std::string token_;
  mutable std::mutex mutex_;
  mutable std::map<std::optional<uid_t>, std::string> secrets_;
};

/// For a site whose proxy has signed the person in, and names them in a header.
struct HeaderGate {
  std::string header;  ///< In lower case.
  std::set<std::string> auditors;

  Admission admit(const HttpRequest& request) const;
};

}  // namespace jobwarden
