#include "analysis/import/date_lines.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "analysis/import/gpu_sweeps.hpp"
#include "base/calendar/parse_time.hpp"
#include "base/core/text.hpp"

namespace jobwarden {
namespace {

/// The words of `date`, whose order depends on the locale: "Mon Jan  5 10:00:00 UTC 2026",
/// "Mon 05 Jan 2026 10:00:00 AM CET", "Mon, 05 Jan 2026 10:00:00 +0100".
class DateInWords {
 public:
  explicit DateInWords(std::string_view line) {
    const auto all = words(line);
    // The first is the day of the week.
    constexpr auto kDays =
        std::to_array<std::string_view>({"Mon", "Tue", "Wed", "Thu", "Fri", "Sat", "Sun"});
    if (all.empty() || std::ranges::count(kDays, all.front().substr(0, 3)) == 0) return;
    for (const auto word : std::span(all).subspan(1)) take(word);
  }

  bool is_date() const { return year_ != 0 && month_ != 0 && day_ != 0 && hour_; }

  Result<Time> time(const TimeZone& local_zone, std::optional<Time> previous) const {
    int hour = hour_.value_or(0);
    if (!half_.empty()) hour = hour % 12 + (half_ == "PM" ? 12 : 0);
    const std::string shown =
        fmt::format("{}-{:02}-{:02} {:02}{}", year_, month_, day_, hour, after_hour_);
    if (zone_ == "UTC" || zone_ == "GMT") return parse_time(shown + "Z", local_zone);
    if (zone_.starts_with('+') || zone_.starts_with('-'))
      return parse_time(shown + zone_, local_zone);
    auto local = parse_time(shown, local_zone, previous);
    if (!local || zone_.empty() || local_zone.format(*local, "%Z") == zone_) return local;
    return because("the zone {} is not the local one; name it with --timezone, as Europe/Oslo",
                   excerpt(zone_));
  }

 private:
  void take(std::string_view word) {
    constexpr auto kMonths = std::to_array<std::string_view>(
        {"Jan", "Feb", "Mar", "Apr", "May", "Jun", "Jul", "Aug", "Sep", "Oct", "Nov", "Dec"});
    const auto* month = std::ranges::find(kMonths, word);
    const auto colon = word.find(':');
    if (month != kMonths.end()) {
      month_ = static_cast<int>(month - kMonths.begin()) + 1;
    } else if (word == "AM" || word == "PM") {
      half_ = word;
    } else if (word.find_first_of("0123456789") != 0) {
      zone_ = word;
    } else if (colon != std::string_view::npos) {
      hour_ = parse_number<std::uint8_t>(word.substr(0, colon));
      after_hour_ = word.substr(colon);
    } else {
      (word.size() == 4 ? year_ : day_) = parse_number<std::uint16_t>(word).value_or(0);
    }
  }

  int year_ = 0;
  int month_ = 0;
  int day_ = 0;
  std::optional<int> hour_;
  std::string after_hour_;
  std::string half_;
  std::string zone_;
};

/// Whether the dates part its rows into sweeps, and are more than notes of the start and the end.
bool has_a_date_for_each_sweep(const GpuRows& card) {
  const std::size_t most = card.label.empty() ? kMostGpusInSweep : 1;
  std::uint32_t dates = 0;
  std::size_t rows = 0;
  bool holds = true;
  card.for_each([&](const GpuRow& row, auto /*values*/) {
    rows = std::exchange(dates, row.dates_before) == row.dates_before ? rows + 1 : 1;
    holds = holds && rows <= most;
  });
  return holds;
}

}  // namespace

bool DateLines::take(const TextLine& line, const TimeZone& local_zone) {
  constexpr Time kYear2000(std::chrono::seconds(946'684'800));
  const std::string_view text = trim(line.text);
  const auto previous = times_.empty() ? std::nullopt : std::optional(times_.back());
  const DateInWords date(text);
  const auto time =
      date.is_date() ? date.time(local_zone, previous) : parse_time(text, local_zone, previous);
  if (!date.is_date() && (!time || *time < kYear2000 || line.is_cut)) return false;
  if (time) check_.add(*time, text, line.file, line.number);
  if (!time && problem_.empty())
    problem_ = fmt::format("{}: {}", line.where(), time.error().message);
  times_.push_back(time.value_or(Time()));
  return true;
}

std::vector<Time> DateLines::spread_times() const {
  std::vector<Time> times = times_;
  // A quick loop prints the same second several times.
  for (auto first = times.begin(); first != times.end();) {
    const auto end = std::find_if(first, times.end(), [&](Time time) { return time != *first; });
    const Duration step = Duration(std::chrono::seconds(1)) / (end - first);
    for (auto at = first; at != end; ++at) *at += step * (at - first);
    first = end;
  }
  return times;
}

bool DateLines::give_times(std::vector<GpuRows>& cards, const std::string& file,
                           TimeCheck& check) const {
  std::uint32_t first = count();
  std::uint32_t last = 0;
  for (const GpuRows& card : cards) {
    first = std::min(first, card.first().dates_before);
    last = std::max(last, card.last().dates_before);
  }
  const bool dates_follow = first == 0;
  if (first >= last || (dates_follow && last == count()) ||
      !std::ranges::all_of(cards, has_a_date_for_each_sweep))
    return false;
  if (!problem_.empty()) throw Failure("{}", problem_);
  check.add(check_, file, 0);
  const std::vector<Time> dates = spread_times();
  for (GpuRows& card : cards)
    card.set_times(
        [&](const GpuRow& row) { return dates[row.dates_before - (dates_follow ? 0 : 1)]; });
  return true;
}

}  // namespace jobwarden
