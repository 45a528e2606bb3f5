#include "guard/supervisor/power_link.hpp"

#include <set>

#include "base/core/text.hpp"
#include "node/power/power_caps.hpp"

namespace jobwarden {
namespace {

constexpr Duration kAskAgain = std::chrono::seconds(1);
constexpr Duration kNeverAgain = Duration::max();
constexpr double kIdlePercent = 5;
constexpr double kNearPauseC = 3;

}  // namespace

PowerLink::PowerLink(Descriptor agents_capper, const std::string& program,
                     const std::string& sysroot)
    : agents_(std::move(agents_capper)) {
  if (agents_.descriptor() < 0) own_.emplace(program, sysroot);
}

void PowerLink::read(const probe::Temperatures& temperatures, const policy::Heats& heats,
                     bool job_is_held) {
  std::set<std::string> present;
  for (std::size_t at = 0; at < heats.gpus.size(); ++at) {
    const probe::GpuTemperature& reading = temperatures.gpus[at];
    const std::string& name = *present.insert(card_name(reading.gpu)).first;
    Card& card = cards_[name];
    card.index = reading.gpu.index;
    if (const auto headroom_c = heats.gpus[at].headroom_c) {
      govern(name, card,
             {temperatures.read_at, *headroom_c, reading.power_w,
              job_is_held || reading.use_percent.value_or(100) < kIdlePercent});
    }
  }
  // The job has turned out to be on other cards.
  for (auto& [name, card] : cards_) {
    if (present.contains(name) || !card.governor) continue;
    line().send("free " + name);
    lose(card, {});
  }
}

void PowerLink::govern(const std::string& name, Card& card, const PowerGovernor::Reading& reading) {
  card.is_hot = reading.headroom_c <= kNearPauseC && !reading.is_idle;
  if (card.governor) {
    if (const auto watts = card.governor->read(reading))
      line().send(fmt::format("set {} {}", name, *watts));
  } else if (reading.at >= card.ask_at) {
    card.ask_at = kNeverAgain;  // Until the answer.
    line().send("take " + name);
  }
}

std::vector<std::string> PowerLink::receive() {
  std::vector<std::string> warnings;
  if (line().closed()) return warnings;
  while (const auto answer = line().receive()) {
    const auto word = words(*answer);
    const auto found = word.size() < 3 ? cards_.end() : cards_.find(std::string(word[1]));
    if (found == cards_.end()) continue;
    Card& card = found->second;
    if (word[0] == "taken") {
      const auto watts = [](std::string_view text) {
        return parse_number<double>(text).value_or(0);
      };
      card.governor.emplace(PowerLimit{watts(word[2]), watts(word.back())});
      continue;
    }
    lose(card, word[0] == "later" ? monotonic_now() + kAskAgain : kNeverAgain);
    if (word[0] == "later" && !card.is_hot) continue;
    warnings.push_back(
        fmt::format("the power of GPU {} cannot be capped, so the job is paused as usual: {}",
                    card.index, printable(answer->substr(word[2].data() - answer->data()))));
  }
  if (line().closed()) {
    for (auto& [name, card] : cards_) lose(card, kNeverAgain);
    warnings.emplace_back(
        "the process that caps the power has ended, so the job is paused as usual");
  }
  return warnings;
}

std::optional<PowerCapping> PowerLink::capping_of(const Card& card) {
  auto capping = card.governor ? card.governor->capping() : std::nullopt;
  if (!capping) return card.earlier;
  capping->gpu = std::to_string(card.index);
  if (const auto& earlier = card.earlier; earlier && earlier->time > Duration{}) {
    const double share = to_seconds(earlier->time) / to_seconds(earlier->time + capping->time);
    capping->mean_w += (earlier->mean_w - capping->mean_w) * share;
    capping->time += earlier->time;
    capping->lowest_w = std::min(capping->lowest_w, earlier->lowest_w);
  }
  return capping;
}

void PowerLink::lose(Card& card, Duration ask_at) {
  card.earlier = capping_of(card);
  card.governor.reset();
  card.ask_at = ask_at;
}

const std::vector<PowerCapping>& PowerLink::cappings(bool exactly) {
  std::vector<PowerCapping> present;
  for (const auto& [name, card] : cards_) {
    if (auto capping = capping_of(card)) present.push_back(*std::move(capping));
  }
  if (exactly || present.size() != cappings_.size() || monotonic_now() >= refresh_at_) {
    cappings_ = std::move(present);
    refresh_at_ = monotonic_now() + std::chrono::minutes(1);
  }
  return cappings_;
}

}  // namespace jobwarden
