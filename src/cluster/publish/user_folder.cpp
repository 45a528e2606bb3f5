#include "cluster/publish/user_folder.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <climits>

#include "base/core/text.hpp"

namespace jobwarden {
namespace {

// Marks a folder as made by us and not yet handed over. Any other of ours that somebody has moved
// to their name lacks it.
constexpr mode_t kUnclaimedFolder = S_ISVTX | S_IRWXU;

Result<Account> owner_named(const std::string& user) {
  const auto account = find_account(user);
  if (!account) return because("this host knows no user {}", excerpt(user));
  if (::geteuid() != 0 && ::geteuid() != account->user)
    return because("only root can give a file to {}", excerpt(user));
  return *account;
}

}  // namespace

bool is_plain_name(std::string_view name) {
  return !name.empty() && name.size() < NAME_MAX && !name.starts_with('.') &&
         name.find('/') == std::string_view::npos && printable(name) == name;
}

UserFolder::UserFolder(const Path& publish_dir, const std::string& user, FolderOf content)
    : path_(publish_dir / folder_name(user, content)), owner_(owner_named(user)) {
  if (!is_plain_name(user)) throw Failure("the user name {} cannot name a folder", excerpt(user));
  or_throw(make_folder(publish_dir));
  const Descriptor parent(::open(publish_dir.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!parent ||
      (::mkdirat(parent.get(), path_.filename().c_str(), kUnclaimedFolder) != 0 && errno != EEXIST))
    fail("make");
  folder_ = Descriptor(::openat(parent.get(), path_.filename().c_str(),
                                O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder_ && (errno == ELOOP || errno == ENOTDIR))
    throw Failure("{} is a link or a file, not a folder", path_.string());
  if (!folder_) fail("open");
  hand_over();
}

void UserFolder::hand_over() {
  struct stat status{};
  if (::fstat(folder_.get(), &status) != 0) fail("open");
  const bool is_unclaimed =
      status.st_uid == ::geteuid() && (status.st_mode & ALLPERMS & ~S_ISGID) == kUnclaimedFolder;
  if (!is_unclaimed && (!owner_ || status.st_uid != owner_->user))
    throw Failure("{} belongs to somebody else", path_.string());
  if (is_unclaimed && owner_ &&
      ((::geteuid() == 0 && ::fchown(folder_.get(), owner_->user, owner_->group) != 0) ||
       ::fchmod(folder_.get(), S_IRWXU) != 0)) {
    fail("hand over");
  }
}

void UserFolder::write(const std::string& name, std::string_view bytes) const {
  // One worker has the job at a time, so a draft that is there was left by one that died.
  const std::string draft = fmt::format(".{}.draft", name);
  ::unlinkat(folder_.get(), draft.c_str(), 0);
  const Descriptor file(::openat(folder_.get(), draft.c_str(),
                                 O_WRONLY | O_CREAT | O_EXCL | O_NOFOLLOW | O_CLOEXEC,
                                 S_IRUSR | S_IWUSR));
  const bool gives_away = owner_ && ::geteuid() == 0;
  if (!file || !write_all(file.get(), bytes) ||
      (gives_away && ::fchown(file.get(), owner_->user, owner_->group) != 0) ||
      ::fsync(file.get()) != 0 ||
      ::renameat(folder_.get(), draft.c_str(), folder_.get(), name.c_str()) != 0) {
    const int error = errno;
    ::unlinkat(folder_.get(), draft.c_str(), 0);
    errno = error;
    fail("write in");
  }
  ::fsync(folder_.get());
}

void UserFolder::remove(const std::string& name) const {
  if (is_plain_name(name)) ::unlinkat(folder_.get(), name.c_str(), 0);
}

void UserFolder::fail(std::string_view verb) const {
  throw Failure("cannot {} {}: {}", verb, path_.string(), error_text());
}

}  // namespace jobwarden
