#include "model/spool/live_folder.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include "base/core/text.hpp"
#include "base/os/descriptor.hpp"
#include "model/spool/spool_format.hpp"
#include "model/spool/spool_names.hpp"

namespace jobwarden {
namespace {

constexpr const char* kErrandExtension = ".errand";

std::optional<uid_t> owner_of_file(const Path& path) {
  struct stat status{};
  return ::lstat(path.c_str(), &status) == 0 ? std::optional(status.st_uid) : std::nullopt;
}

}  // namespace

LiveFolder::LiveFolder(Path spool) : path_(std::move(spool.replace_extension(kLiveExtension))) {}

Path LiveFolder::spool() const { return Path(path_).replace_extension(kSpoolExtension); }

bool LiveFolder::exists() const { return owner_of_file(path_).has_value(); }

bool LiveFolder::is_ours() const { return ::geteuid() == 0 || owner_of_file(path_) == ::geteuid(); }

Result<void> LiveFolder::write(const RunStatus& status) const {
  return write_file_atomically(path_ / "status", encode(status), Readers::owner);
}

std::optional<RunStatus> LiveFolder::status() const {
  constexpr std::size_t kLongestStatus = 128 << 10;
  auto found = decode_all<RunStatus>(read_start_of_file(path_ / "status", kLongestStatus));
  if (found.empty()) return std::nullopt;
  return std::move(found.front());
}

/// An errand is a symbolic link, which appears whole, and can be read whoever has made it.
Result<void> LiveFolder::leave(const Errand& errand) const {
  std::string text(errand_name(errand.kind));
  if (errand.length) text += fmt::format(" {}", to_seconds(*errand.length));
  if (::symlink(text.c_str(), (path_ / (errand.name + kErrandExtension)).c_str()) == 0) return {};
  return because("cannot write in {}: {}", path_.string(), error_text());
}

void LiveFolder::withdraw(const std::string& errand) const {
  ::unlink((path_ / (errand + kErrandExtension)).c_str());
}

std::vector<Errand> LiveFolder::errands() const {
  std::vector<Errand> found;
  for (const Path& link : entries_of(path_)) {
    if (link.extension() != kErrandExtension) continue;
    std::error_code ignored;
    const std::string text = std::filesystem::read_symlink(link, ignored);
    const auto word = split(text, ' ');
    const auto kind = errand_name.parse(word.front());
    const auto owner = owner_of_file(link);
    if (!kind || (owner != 0U && owner != ::geteuid())) continue;
    Errand& errand = found.emplace_back(Errand{link.stem(), *kind});
    if (const double seconds = parse_number<double>(word.back()).value_or(0); seconds > 0)
      errand.length = capped_seconds(seconds);
  }
  return found;
}

}  // namespace jobwarden
