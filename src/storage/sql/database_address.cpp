#include "storage/sql/database_address.hpp"

#include <algorithm>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// libpq would take the rest of such a password for the host or the port, and quote it in errors.
bool has_unescaped_password(std::string_view url) {
  const std::string_view rest = url.substr(url.find("://") + 3);
  const std::string_view authority = rest.substr(0, rest.find('/'));
  const std::string_view after = rest.substr(authority.size());
  const auto colon = authority.rfind(':');
  const bool ends_in_a_port =
      colon == std::string_view::npos || parse_number<std::uint16_t>(authority.substr(colon + 1));
  const auto at = after.find('@');
  return std::ranges::count(authority, '@') > 1 ||
         (at != std::string_view::npos && (at < after.find('?') || !ends_in_a_port));
}

}  // namespace

Result<DatabaseAddress> DatabaseAddress::parse(std::string_view text) {
  const auto has = [&](std::string_view part) { return text.find(part) != std::string_view::npos; };
  DatabaseAddress address;
  if (text.starts_with("postgresql://") || text.starts_with("postgres://")) {
    if (has_unescaped_password(text))
      return because("in a URL's user name or password, write @ as %40 and / as %2F");
    address.url_ = text;
    return address;
  }
  if (has("://") || has("password=") || has("dbname=") || text.starts_with("service="))
    return because("a database is the path of a SQLite file, or a postgresql:// URL");
  // Absolute, so that SQLite cannot take it for ":memory:" or a "file:" URI.
  std::error_code error;
  address.file_ = std::filesystem::absolute(text, error);
  if (error) return because("cannot locate {}: {}", text, error.message());
  return address;
}

std::string DatabaseAddress::name() const {
  return is_postgres() ? without_passwords(url_) : file_.string();
}

}  // namespace jobwarden
