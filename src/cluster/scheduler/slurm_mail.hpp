#pragma once

#include <string_view>

namespace jobwarden {

/// From what Slurm gives MailProg: whether the mail tells of the end of one job, which has run.
bool is_end_of_job_mail(std::string_view subject);

}  // namespace jobwarden
