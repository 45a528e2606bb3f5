#pragma once

#include "base/os/descriptor.hpp"
#include "base/os/environment.hpp"
#include "base/os/files.hpp"

namespace jobwarden {

/// Whether it names an entry of a folder, and nothing beyond.
bool is_plain_name(std::string_view name);

/// Records have a hidden folder of their own, so that scripts find only reports in the other.
enum class FolderOf : std::uint8_t { reports, records };

inline std::string folder_name(const std::string& user, FolderOf content) {
  return content == FolderOf::records ? "." + user : user;
}

/// A user's folder under --publish-dir. The user may put anything in it, and perhaps beside it, so
/// every step goes by descriptor and follows no link. Errors throw Failure.
class UserFolder {
 public:
  /// Makes it if need be.
  UserFolder(const Path& publish_dir, const std::string& user, FolderOf content);

  /// If not, the folder and its files stay ours, and nobody else can read them.
  const Result<Account>& owner() const { return owner_; }

  /// Atomically, and readable by the owner alone.
  void write(const std::string& name, std::string_view bytes) const;
  void remove(const std::string& name) const;

 private:
  void hand_over();
  [[noreturn]] void fail(std::string_view verb) const;

  Path path_;
  Result<Account> owner_;
  Descriptor folder_;
};

}  // namespace jobwarden
