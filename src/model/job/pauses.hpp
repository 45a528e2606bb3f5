#pragma once

#include <span>
#include <vector>

#include "model/job/guard_history.hpp"
#include "model/job/job.hpp"
#include "model/job/run_status.hpp"

namespace jobwarden {

bool ends_a_pause(const GuardEvent& event);

/// In order, with those that touch as one.
std::vector<Span> join_spans(std::vector<Span> spans);

/// When the guard held the job back on any of its nodes, in order and without overlaps.
std::vector<Span> pauses_of(const GuardHistory& guard, Span job);

/// How long a pause has lasted by `now`, if the last event left the job held for its GPUs.
Duration open_pause(const GuardHistory& guard, Time now);

/// Why a running job stands still, if it does.
std::optional<Doing> held_as(const Job& job, const GuardHistory& guard);

std::vector<Span> pauses_by_user(GuardHistory guard, Span job);
Duration time_paused_by_user(const GuardHistory& guard, Span job);

/// The pauses with the `restart` after each, and all that follows a move to the CPU: the
/// guard, not the job, left the hardware idle then.
std::vector<Span> times_not_to_judge(const GuardHistory& guard, Span job, Duration restart);

/// The time within `job` that is no further than `margin` from any of the spans, which are in
/// order.
Duration time_near(std::span<const Span> spans, Duration margin, Span job);

/// How long the job worked after its last checkpoint, if it has one. Pauses do not count.
std::optional<Duration> unsaved_work(const Job& job, const GuardHistory& guard);

}  // namespace jobwarden
