#include "cluster/scheduler/slurm_mail.hpp"

#include "base/os/environment.hpp"

namespace jobwarden {

bool is_end_of_job_mail(std::string_view subject) {
  const auto type = variable("SLURM_JOB_MAIL_TYPE");
  const bool has_run = variable("SLURM_JOB_NODELIST").value_or("(null)") != "(null)";
  // The mail for a whole array has the variables of one of its tasks.
  return (type == "Ended" || type == "Failed") && has_run &&
         !subject.starts_with("Slurm Array Summary");
}

}  // namespace jobwarden
