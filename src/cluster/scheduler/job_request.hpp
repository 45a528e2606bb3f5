#pragma once

#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include "model/job/request.hpp"

/// What a job asked for, in the schedulers' notations. What cannot be understood is left unknown.
namespace jobwarden {

/// "200G", "1.50T", "4096mb". Both schedulers count in powers of 1024. A plain number is in `unit`.
std::optional<double> bytes_in(std::string_view text, double unit);

/// "2-00:00:00", "48:00:00" or "30:00".
std::optional<Duration> time_limit_in(std::string_view text);

/// From Slurm's "cpu=8,mem=200G,node=1,gres/gpu=2".
Request request_in_tres(std::string_view resources);

/// From the attributes of a log's record or of `qstat -f`. It has no times but the limit.
using PbsAttribute = std::function<std::optional<std::string>(std::string_view name)>;
Request request_of_pbs_job(const PbsAttribute& attribute, Scheduler scheduler);

/// From the variables of a job or a hook.
Request request_in_environment();

}  // namespace jobwarden
