#include "front/web/gate.hpp"

#include <fmt/ranges.h>
#include <unistd.h>

#include <algorithm>
#include <array>

#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"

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

}  // namespace

TokenGate::TokenGate(std::uint16_t port) : cookie_name_(fmt::format("jobwarden-{}", port)) {
  std::array<unsigned char, 24> bytes{};
  if (::getentropy(bytes.data(), bytes.size()) != 0)
    throw Failure("cannot make a token: {}", error_text());
  token_ = fmt::format("{:02x}", fmt::join(bytes, ""));
}

bool TokenGate::is_token(std::string_view given) const {
  if (given.size() != token_.size()) return false;
  // In a time that does not tell how much of it was right.
  unsigned differences = 0;
  for (std::size_t at = 0; at < given.size(); ++at)
    differences |= static_cast<unsigned char>(given[at] ^ token_[at]);
  return differences == 0;
}

Admission TokenGate::admit(const HttpRequest& request) const {
  if (request.headers.count("host") != 1 || !is_loopback(request.headers.last("host").value_or("")))
    return refusal(403, "This portal answers only at localhost.\n");
  const std::string authorization = request.headers.last("authorization").value_or("");
  const std::array given{request.query.last("token").value_or(""),
                         request.cookies.last(cookie_name_).value_or(""),
                         authorization.substr(authorization.find(' ') + 1)};
  if (std::ranges::any_of(given, [&](const std::string& one) { return is_token(one); }))
    return Visitor();
  return refusal(403, "Open the address that `jobwarden serve` printed, with its token.\n");
}

std::string TokenGate::cookie() const {
  return fmt::format("{}={}; Path=/; HttpOnly; SameSite=Strict", cookie_name_, token_);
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
