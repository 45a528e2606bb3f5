#pragma once

#include <string>
#include <string_view>

#include "base/core/result.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// A SQLite file or a PostgreSQL database.
class DatabaseAddress {
 public:
  /// A path, or a postgresql:// URL. Touches neither.
  static Result<DatabaseAddress> parse(std::string_view text);

  bool is_postgres() const { return !url_.empty(); }
  const Path& file() const { return file_; }
  /// For libpq alone: it may hold a password.
  const std::string& url() const { return url_; }
  /// For messages.
  std::string name() const;

 private:
  Path file_;
  std::string url_;
};

}  // namespace jobwarden
