#include "model/job/forgetting.hpp"

namespace jobwarden {
namespace {

// No account can have a colon in its name.
constexpr std::string_view kForgottenUser = ":forgotten";

}  // namespace

JobNotice forgotten(JobNotice notice, Forgetting how) {
  if (notice.project == notice.user) notice.project.reset();
  notice.user = notice.name = notice.command = std::nullopt;
  notice.tags.clear();
  Fate& fate = notice.fate;
  if (fate.cause) fate.cause = plain_cause(fate.cause->kind);
  if (fate.last_checkpoint) fate.last_checkpoint->path.reset();
  if (how == Forgetting::name_only) return notice;

  notice.user = kForgottenUser;
  notice.project.reset();
  notice.guard = {};
  notice.fate = {};
  notice.request = {};
  return notice;
}

bool is_placeholder(const JobNotice& notice) { return notice.user == kForgottenUser; }

}  // namespace jobwarden
