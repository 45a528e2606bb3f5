#include "front/web/gate.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"
#include "front/web/loopback_peer.hpp"

namespace jobwarden {
namespace {

HttpResponse refusal(unsigned status, const char* text) {
  return {text, "text/plain; charset=utf-8", status};
}

/// Another name would be that of a site which has pointed it at this machine. The port can be any,
/// as `ssh -L` may give another.
bool is_loopback(std::string_view host) {
  if (const auto colon = host.rfind(':');
      colon != std::string_view::npos && parse_number<std::uint16_t>(host.substr(colon + 1)))
    host = host.substr(0, colon);
  return lower_case(host) == "localhost" || host == "127.0.0.1" || host == "[::1]";
}

std::string random_secret() {
  std::array<unsigned char, 24> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0)
    throw Failure("cannot make a token: {}", error_text());
  return fmt::format("{:02x}", fmt::join(bytes, ""));
}

/// In a time that does not tell how much of it was right.
bool is_the_secret(std::string_view given, std::string_view secret) {
  if (given.size() != secret.size()) return false;
  unsigned differences = 0;
  for (std::size_t at = 0; at < given.size(); ++at)
    differences |= static_cast<unsigned char>(given[at] ^ secret[at]);
  return differences == 0;
}

}  // namespace

TokenGate::TokenGate(std::uint16_t port)
    : cookie_name_(fmt::format("jobwarden-{}", port)), token_(random_secret()) {}

std::string TokenGate::secret_of(const HttpRequest& request) const {
  const auto user = user_at_other_end(request.socket);
  const std::lock_guard lock(mutex_);
  std::string& secret = secrets_[user];
  if (secret.empty()) secret = random_secret();
  return secret;
}

Admission TokenGate::admit(const HttpRequest& request) const {
  if (request.headers.count("host") != 1 || !is_loopback(request.headers.last("host").value_or("")))
    return refusal(403, "This portal answers only at localhost.\n");
  const std::string authorization = request.headers.last("authorization").value_or("");
  if (is_the_secret(request.query.last("token").value_or(""), token_) ||
      is_the_secret(authorization.substr(authorization.find(' ') + 1), token_) ||
      is_the_secret(request.cookies.last(cookie_name_).value_or(""), secret_of(request)))
    return Visitor();
  return refusal(403, "Open the address that `jobwarden serve` printed, with its token.\n");
}

std::string TokenGate::cookie_for(const HttpRequest& request) const {
  return fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict", cookie_name_, secret_of(request));
}

Admission HeaderGate::admit(const HttpRequest& request) const {
  // Of two, one may be the client's own.
  const auto name =
      request.headers.count(header) == 1 ? request.headers.last(header) : std::nullopt;
  if (!name || printable(*name) != *name)
    return refusal(401, "The sign-in proxy did not say who you are.\n");
  return Visitor{name, auditors.contains(*name)};
}

}  // namespace jobwarden
