// The policy's part that does what the job's owner asks, and says what the job is doing.
#include <csignal>

#include "guard/policy/policy.hpp"

namespace jobwarden {
namespace {

template <class... Args>
ErrandAnswer succeeded(fmt::format_string<Args...> format, Args&&... args) {
  return {"", ErrandAnswer::Result::done, fmt::format(format, std::forward<Args>(args)...)};
}

template <class... Args>
ErrandAnswer refused(fmt::format_string<Args...> format, Args&&... args) {
  return {"", ErrandAnswer::Result::failed, fmt::format(format, std::forward<Args>(args)...)};
}

std::string after_colon(const std::string& text) { return text.empty() ? "" : ": " + text; }

std::string standing_in_words(const Standing& standing) {
  return std::string(doing_name(standing.doing)) + after_colon(standing.why);
}

}  // namespace

Standing Policy::standing() const {
  const bool frozen = job_.is(State::frozen);
  if (outcome_) return {stopper_.waited() ? Doing::saving : Doing::ending, "", frozen};
  if (stopper_.waited() || (cause_ && !stands_still())) {
    if (!cause_) return {Doing::saving};
    return {Doing::saving, cause_ == Cause::owner ? "its owner has asked for a pause" : heat_text_};
  }
  if (owners_pause_is_over()) return {Doing::waiting, heat_text_, frozen};
  if (cause_ == Cause::owner) {
    const auto end = owners_pause_.ends_at();
    const std::string left = end ? ", for another " + format_duration(*end - orders_.now()) : "";
    return {Doing::paused, "by its owner" + left, frozen};
  }
  if (cause_ == Cause::heat) return {Doing::cooling, heat_text_, frozen};
  if (cause_) return {Doing::waiting, "a GPU's temperature cannot be read", frozen};
  if (job_.is_live()) return {Doing::running};
  if (relaunches_.none_yet()) return {Doing::starting};
  if (failure_ || relaunches_.retry_at()) return {Doing::waiting, "it has failed"};
  return {Doing::waiting, peers_.exist() ? "its other tasks are not ready" : "it is relaunched"};
}

bool Policy::is_forbidden(const Errand& errand) const {
  return options_.attached && (errand.kind == ErrandKind::save || errand.kind == ErrandKind::stop);
}

void Policy::handle(const Errand& errand) {
  const bool work_is_safe =
      job_.is(State::absent) ? went_with_work_saved_ : stopper_.work_is_saved();
  errands_.push_back({errand, saves_, work_is_safe});
  if (outcome_ || is_forbidden(errand)) return;
  if (errand.kind == ErrandKind::pause) {
    pause_for_owner(errand.length);
  } else if (errand.kind == ErrandKind::resume && cause_ == Cause::owner) {
    owners_pause_.cut_short();
    heat_text_.clear();
  } else if (errand.kind == ErrandKind::stop) {
    stopped_by_owner_ = true;
    orders_.say("its owner stops the job");
    handle(policy::Cancel{.signal = SIGTERM, .asks_anyway = true});
  }
}

void Policy::pause_for_owner(std::optional<Duration> length) {
  if (is_starting() || cause_ > Cause::owner) return;
  owners_pause_.begin(length);
  if (std::exchange(cause_, Cause::owner) == Cause::owner) return;
  orders_.give(policy::Record{GuardEventKind::user_pause, std::nullopt});
  orders_.say("its owner pauses the job");
  if (peers_.exist()) orders_.give(policy::ExcusePeers{});
  stopper_.stop_anew(policy::way_for(Cause::owner, options_.on_hot, false));
}

bool Policy::owners_pause_is_over() const {
  return is_paused_by_owner() && !outcome_ && orders_.has_passed(owners_pause_.ends_at());
}

void Policy::end_owners_pause() {
  orders_.give(policy::Record{GuardEventKind::user_resume, std::nullopt});
  orders_.say("its owner's pause is over");
  cause_.reset();
  hang_.start_anew();
  if (job_.is(State::absent)) launch_is_for_heat_ = false;
}

/// With a guard, it takes a new reading.
void Policy::go_on_after_owners_pause(const GpuHeat* hottest) {
  end_owners_pause();
  if (hottest != nullptr && hottest->heat == Heat::hot) {
    pauses_.note_hot(*hottest, job_.is(State::absent));
    stop(Cause::heat);
  } else {
    go_on();
  }
}

void Policy::follow_errands() {
  if (is_paused_by_owner()) owners_pause_.note_standstill(orders_.now());
  if (owners_pause_is_over() && !guarding_) {
    go_on_after_owners_pause(nullptr);
    check_time_limit();
  }
  for (OpenErrand& open : errands_) {
    if (open.errand.kind != ErrandKind::save || is_forbidden(open.errand) ||
        std::exchange(open.has_begun, true))
      continue;
    if (!cause_ && !outcome_ && stopper_.is_free_to_save()) stopper_.save_if_safe();
  }
}

void Policy::answer_errands() {
  std::erase_if(errands_, [&](const OpenErrand& open) {
    auto answer = answer_to(open);
    if (!answer) return false;
    answer->name = open.errand.name;
    orders_.give(*std::move(answer));
    return true;
  });
}

std::optional<ErrandAnswer> Policy::answer_to(const OpenErrand& open) const {
  const ErrandKind kind = open.errand.kind;
  if (is_forbidden(open.errand))
    return refused("is only attached, so jobwarden does nothing but freeze it");
  if (kind == ErrandKind::stop) return answer_to_stop(open);
  if (kind == ErrandKind::save) return answer_to_save(open);
  if (outcome_) return refused("is ending");
  return kind == ErrandKind::pause ? answer_to_pause(open) : answer_to_resume();
}

std::optional<ErrandAnswer> Policy::answer_to_pause(const OpenErrand& open) const {
  if (cause_ != Cause::owner)
    return refused("is not paused, but {}", standing_in_words(standing()));
  if (!stands_still()) return std::nullopt;
  const std::string_view saved =
      open.work_was_safe || saves_ > open.saves_before ? "has saved and " : "";
  if (job_.is(State::absent)) return succeeded("{}is paused; its GPU memory is free", saved);
  const auto patience = pauses_.peers_patience();
  return succeeded("{}is frozen; its GPU memory stays held{}{}", saved,
                   stopper_.obstacle().empty() ? "" : ", because " + stopper_.obstacle(),
                   patience ? ". Its ranks may time out after " + format_duration(*patience) : "");
}

std::optional<ErrandAnswer> Policy::answer_to_resume() const {
  const Standing now = standing();
  if (cause_ == Cause::owner) {
    if (owners_pause_.awaits_resume()) return refused("has been paused again");
    // The next reading decides.
    if (!owners_pause_is_over() || heat_text_.empty()) return std::nullopt;
  }
  if (now.doing == Doing::running) return succeeded("is running");
  return succeeded("goes on by itself, and is now {}", standing_in_words(now));
}

std::optional<ErrandAnswer> Policy::answer_to_save(const OpenErrand& open) const {
  if (saves_ > open.saves_before) return succeeded("has saved");
  if (open.work_was_safe) return succeeded("has done no work since its last save");
  if (job_.is_live() && !stopper_.is_at_rest()) return std::nullopt;
  if (cause_ || !job_.is_live())
    return refused("has not saved, and is {}", standing_in_words(standing()));
  return refused("has not saved{}", after_colon(stopper_.obstacle()));
}

std::optional<ErrandAnswer> Policy::answer_to_stop(const OpenErrand& open) const {
  if (!done_) return std::nullopt;
  if (open.work_was_safe || saves_ > open.saves_before) return succeeded("has saved and ended");
  if (!stopped_by_owner_) return succeeded("has ended by itself");
  return succeeded("has ended without a new checkpoint{}", after_colon(stopper_.obstacle()));
}

}  // namespace jobwarden
