#pragma once

#include <string>
#include <vector>

#include "front/cli/settings.hpp"

/// Each command returns the exit code, or throws Failure.
namespace jobwarden {

using Operands = std::vector<std::string>;

int run_command(const Settings& settings, const Operands& command);
int attach_command(const Settings& settings, const Operands& pid);
int watch_command(const Settings& settings, const Operands& job);
int pause_command(const Settings& settings, const Operands& job);
int resume_command(const Settings& settings, const Operands& job);
int save_command(const Settings& settings, const Operands& job);
int stop_command(const Settings& settings, const Operands& job);
int aggregate_command(const Settings& settings, const Operands& paths);
int import_command(const Settings& settings, const Operands& paths);
int report_command(const Settings& settings, const Operands& job);
int doctor_command(const Settings& settings, const Operands& none);
int jobs_command(const Settings& settings, const Operands& none);
int usage_command(const Settings& settings, const Operands& none);
int nodes_command(const Settings& settings, const Operands& none);
int health_command(const Settings& settings, const Operands& none);
int serve_command(const Settings& settings, const Operands& none);
int compare_command(const Settings& settings, const Operands& jobs);
int agent_command(const Settings& settings, const Operands& none);
int worker_command(const Settings& settings, const Operands& none);
int db_migrate_command(const Settings& settings, const Operands& none);
int db_forget_command(const Settings& settings, const Operands& none);
int access_grant_command(const Settings& settings, const Operands& name);
int access_revoke_command(const Settings& settings, const Operands& name);
int access_list_command(const Settings& settings, const Operands& none);
int notify_users_command(const Settings& settings, const Operands& none);
int job_mail_command(const Settings& settings, const Operands& subject_and_address);
int job_start_command(const Settings& settings, const Operands& none);
int job_end_command(const Settings& settings, const Operands& none);
int job_backfill_command(const Settings& settings, const Operands& paths);
int job_unconfirmed_command(const Settings& settings, const Operands& none);
int job_recompute_command(const Settings& settings, const Operands& jobs);

}  // namespace jobwarden
