#include "guard/supervisor/status_board.hpp"

#include <algorithm>
#include <cmath>

namespace jobwarden {

using namespace std::chrono_literals;

namespace {

void extend_recent(Recent& values, std::optional<double> value) {
  constexpr std::size_t kLength = 60;
  if (values.size() == kLength) values.erase(values.begin());
  values.push_back(value.value_or(std::nan("")));
}

void extend_all(GpuStatus& gpu, const probe::GpuLoad& load) {
  extend_recent(gpu.temperature_c, load.core_c);
  extend_recent(gpu.use_percent, load.use_percent);
  extend_recent(gpu.power_w, load.power_w);
  extend_recent(gpu.memory_bytes, load.memory_bytes);
  gpu.power_limit_w = load.power_limit_w;
  gpu.memory_total_bytes = load.memory_total_bytes;
}

}  // namespace

void StatusBoard::note_temperature(int gpu, std::optional<double> core_c, double pause_c) {
  cards_[gpu].latest.core_c = core_c;
  cards_[gpu].shown.pause_c = pause_c;
}

void StatusBoard::note(const probe::GpuLoads& loads) {
  std::vector<int> gpus;
  for (const probe::GpuLoad& load : loads.gpus) cards_[gpus.emplace_back(load.gpu)].latest = load;
  keep_only(gpus);
}

void StatusBoard::keep_only(const std::vector<int>& gpus) {
  std::erase_if(cards_,
                [&](const auto& card) { return std::ranges::count(gpus, card.first) == 0; });
}

void StatusBoard::note(const Errand& errand, Duration now) {
  if (errand.kind != ErrandKind::show) {
    note(ErrandAnswer{errand.name}, now);
    return;
  }
  // Time for the cards and the scheduler to answer.
  constexpr Duration kTimeToRefresh = 300ms;
  if (!fresh_at_) fresh_at_ = is_watched(now) ? now : now + kTimeToRefresh;
  watchers_.push_back(errand.name);
  watched_until_ = now + 30s;
}

void StatusBoard::note(const ErrandAnswer& answer, Duration now) {
  std::erase_if(answers_, [&](const DatedAnswer& old) {
    const bool is_over = old.answer.result != ErrandAnswer::Result::under_way;
    return old.answer.name == answer.name || (is_over && now - old.given_at > 2min);
  });
  answers_.push_back({answer, now});
  has_news_ = true;
}

bool StatusBoard::tick(Duration now) {
  if (fresh_at_ && now >= *fresh_at_) {
    fresh_at_.reset();
    for (const std::string& name : std::exchange(watchers_, {}))
      note({name, ErrandAnswer::Result::done}, now);
  }
  if (now < tick_due_) return false;
  tick_due_ = next_in_step(tick_due_, 1s, now);
  for (auto& [index, card] : cards_) extend_all(card.shown, card.latest);
  has_news_ = has_news_ || is_watched(now);
  return true;
}

/// Thousands of tasks may share one file server, so an unwatched run only tells of changes.
bool StatusBoard::is_due(Doing doing, int retries, Duration now) {
  const std::pair state(doing, retries);
  if (!has_news_ && written_ == state && now < written_at_ + 1min) return false;
  has_news_ = false;
  written_ = state;
  written_at_ = now;
  return true;
}

void StatusBoard::fill(RunStatus& status) const {
  for (const auto& [index, card] : cards_) {
    GpuStatus& gpu = status.gpus.emplace_back(card.shown);
    gpu.id = std::to_string(index);
    // The present second's values may have changed since it began.
    for (Recent* values : {&gpu.temperature_c, &gpu.use_percent, &gpu.power_w, &gpu.memory_bytes}) {
      if (!values->empty()) values->pop_back();
    }
    extend_all(gpu, card.latest);
  }
  for (const DatedAnswer& dated : answers_) status.answers.push_back(dated.answer);
}

}  // namespace jobwarden
