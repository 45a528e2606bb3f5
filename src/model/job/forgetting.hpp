#pragma once

#include "model/job/job_notice.hpp"

namespace jobwarden {

enum class Forgetting : std::uint8_t {
  wholly,    ///< The jobs go.
  name_only  ///< The jobs stay in the totals, as nobody's.
};

/// Leaves out who it was, and all that they wrote. Forgotten wholly, it only says what the job held
/// and when, on which the shares of the other jobs on its nodes depend.
JobNotice forgotten(JobNotice notice, Forgetting how);

/// Whether it was forgotten wholly, so that its job gets no report.
bool is_placeholder(const JobNotice& notice);

}  // namespace jobwarden
