#include "analysis/import/gpu_log_reader.hpp"

#include <algorithm>
#include <deque>
#include <unordered_map>

#include "analysis/import/date_lines.hpp"
#include "analysis/import/gpu_row_parser.hpp"
#include "analysis/import/series_limits.hpp"
#include "analysis/import/smi_tables.hpp"
#include "analysis/input/row_times.hpp"
#include "base/calendar/parse_time.hpp"

namespace jobwarden {
namespace {

bool starts_with_letter(std::string_view text) {
  return !text.empty() && std::isalpha(static_cast<unsigned char>(text.front())) != 0;
}

/// What the driver says in place of a row, as "Unable to determine the device handle for GPU0".
bool is_driver_message(std::string_view line) {
  return words(line).size() >= 3 && line.find('\t') == std::string_view::npos &&
         std::ranges::all_of(std::string_view(",;"), [&](char separator) {
           return std::ranges::all_of(split(line, separator),
                                      [](auto cell) { return starts_with_letter(trim(cell)); });
         });
}

/// Counts times of day from the first, across midnights.
class RowClock {
 public:
  Result<Time> at(const std::string& time_of_day) {
    constexpr std::chrono::hours kDay(24);
    const auto time = parse_time(fmt::format("1970-01-01T{}Z", time_of_day), TimeZone::utc());
    if (!time) return because("expected a time of day, found {}", excerpt(time_of_day));
    if (origin_.empty()) {
      origin_ = time_of_day;
      first_ = previous_ = *time;
    }
    if (*time < previous_ - kDay / 2) midnights_ += kDay;
    if (*time > previous_ + kDay - std::chrono::minutes(1)) midnights_ -= kDay;  // A late row.
    previous_ = *time;
    return Time(*time - first_ + midnights_);
  }

  const std::string& origin() const { return origin_; }

 private:
  std::string origin_;
  Time first_;
  Time previous_;
  Duration midnights_{};
};

/// Rows that came from the same kind of logger on the same node, as far as they say.
struct RowSource {
  std::string node;
  GpuTool tool = GpuTool::query;
  LogClock clock = LogClock::dated;

  auto operator<=>(const RowSource&) const = default;
};

/// A row has a cell that starts with a digit, and a header has none.
bool may_be_a_row(std::string_view line) {
  const auto starts_number = [](char before, char c) {
    return c >= '0' && c <= '9' && (before <= '"' || before == ',' || before == ';');
  };
  return !line.empty() && line.front() != '#' &&
         (starts_number(' ', line.front()) ||
          std::ranges::adjacent_find(line, starts_number) != line.end());
}

struct KnownCard {
  GpuRows* rows = nullptr;
  std::uint32_t model = 0;
};

/// What the lines so far have made of a file. Only a thread whose turn it is may use it.
class GpuFile {
 public:
  GpuFile(const std::string& name, Import& import) : name_(name), import_(import) {}

  KnownCard card_of(const GpuRowParser::Row& row, LogClock kind) {
    const std::string uuid(is_unique_id(row.uuid) ? row.uuid : "");
    const std::string label(row.label.empty() ? uuid : row.label);
    const RowSource source{std::string(row.node), parser.header().tool, kind};
    const std::uint32_t model =
        models_.try_emplace(std::string(row.model), models_.size()).first->second;
    auto& cards = cards_[source];
    const auto [known, is_new] = positions_.try_emplace(
        {source, uuid, label, label.empty() || !uuid.empty() ? 0 : model}, cards.size());
    if (is_new) cards.emplace_back(import_.shelf, uuid, label);
    require_few_series({cards_.size(), 0, cards.size()}, name_);
    return {&cards[known->second], model};
  }

  void add(KnownCard card, Time time, std::size_t line, std::span<const double> values) {
    // Enough for long runs on the shelf, even with thousands of cards.
    constexpr std::size_t kMostWaitingWords = 1U << 20U;
    card.rows->add({time, line, block, dates.count(), card.model}, values);
    previous = time;
    waiting_words_ += values.size() + 3;
    if (waiting_words_ < kMostWaitingWords) return;
    waiting_words_ = 0;
    for (auto& [source, cards] : cards_) std::ranges::for_each(cards, &GpuRows::shelve);
  }

  std::vector<GpuLog> logs() && {
    std::vector<GpuLog> logs;
    for (auto& [source, all] : cards_) {
      std::vector<GpuRows> cards(std::make_move_iterator(all.begin()),
                                 std::make_move_iterator(all.end()));
      std::ranges::for_each(cards, &GpuRows::shelve);
      std::erase_if(cards, [](const GpuRows& card) { return card.size() == 0; });
      if (cards.empty()) continue;
      GpuLog log{name_, source.node, source.tool, source.clock, clock.origin()};
      if (log.clock == LogClock::none && dates.give_times(cards, name_, import_.times))
        log.clock = LogClock::dated;
      std::ranges::move(logs_of_hosts(log, std::move(cards), metrics, import_),
                        std::back_inserter(logs));
    }
    return logs;
  }

  GpuRowParser parser;
  std::vector<Target> metrics;
  SmiTables tables;
  RowClock clock;
  DateLines dates;
  std::uint32_t block = 0;
  std::optional<Time> previous;
  std::set<std::string> messages;

 private:
  const std::string& name_;
  Import& import_;
  ByName<std::uint32_t> models_;
  std::map<RowSource, std::deque<GpuRows>> cards_;
  // Among the source's cards, by UUID, label and model.
  std::map<std::tuple<RowSource, std::string, std::string, std::uint32_t>, std::size_t> positions_;
  std::size_t waiting_words_ = 0;
};

class GpuLines final : public PieceReader {
 public:
  GpuLines(GpuFile& file, const std::string& name, Import& import)
      : file_(file), name_(name), import_(import) {}

  /// Only rows of known cards, with a date or no time at all.
  bool read_ahead(const TextLine& line) override {
    if (!parser_.has_columns() || parser_.header().tool == GpuTool::tables ||
        !may_be_a_row(line.text) || !parser_.split(line.text).value_or(false))
      return false;
    const GpuRowParser::Row* row = parser_.parse().value_or(nullptr);
    if (row == nullptr || !row->warnings.empty()) return false;
    const NamedCard* card = known_card(*row);
    const auto time = parser_.has_times() ? row_times_.parse(row->time) : Time();
    if (card == nullptr || !time) return false;
    ahead_.push_back({card->card, *time, line.number, row->last_cell.size(), line.text});
    for (const double value : row->values) values_.push_back(value);
    return true;
  }

  bool keep(std::size_t lines_before) override {
    if (!parser_.is_like(file_.parser)) return false;
    const std::size_t width = values_.size() / ahead_.size();
    std::span values(values_);
    for (const auto& [card, time, line, last_cell_size, text] : ahead_) {
      file_.add(card, time, lines_before + line, values.first(width));
      card.rows->last_cell_size = last_cell_size;
      values = values.subspan(width);
    }
    const auto [earliest, latest] = std::ranges::minmax_element(ahead_, {}, &RowAhead::time);
    for (const auto& row : {earliest, latest}) {
      const auto* again = parser_.split(row->text) ? parser_.parse().value_or(nullptr) : nullptr;
      if (again != nullptr && parser_.has_times())
        import_.times.add(row->time, again->time, name_, lines_before + row->line);
    }
    begin_turn();
    return true;
  }

  void begin_turn() override {
    ahead_.clear();
    values_.clear();
  }

  void read(const TextLine& line) override {
    if (file_.tables.is_drawn(line.text)) {
      read_drawn(line);
    } else if (file_.parser.header().tool == GpuTool::tables) {
      if (!take_header(line.text)) take_date(line);
    } else if (!may_be_a_row(line.text) || file_.parser.header().headings.empty()) {
      read_other(line);
    } else if (const auto added = add_row(line);
               !added && !take_header(line.text) && !take_date(line)) {
      refuse(line, added.error().message);
    }
  }

  void end_turn() override {
    if (parser_.header() != file_.parser.header()) {
      for (auto& [key, card] : cards_) card.follower = nullptr;
    }
    last_card_ = nullptr;
    parser_ = file_.parser;
  }

 private:
  struct RowAhead {
    KnownCard card;
    Time time;
    std::size_t line = 0;
    std::size_t last_cell_size = 0;
    std::string_view text;
  };

  struct NamedCard {
    KnownCard card;
    std::array<std::string, 4> names;
    NamedCard* follower = nullptr;
  };

  /// Most likely it is the one that came next the last time.
  const NamedCard* known_card(const GpuRowParser::Row& row) {
    const std::array names{row.label, row.node, row.uuid, row.model};
    if (last_card_ != nullptr && last_card_->follower != nullptr &&
        std::ranges::equal(last_card_->follower->names, names))
      return last_card_ = last_card_->follower;
    const auto found =
        cards_.find(key_of(row, parser_, parser_.has_times() ? LogClock::dated : LogClock::none));
    if (found == cards_.end()) return nullptr;
    if (last_card_ != nullptr) last_card_->follower = &found->second;
    return last_card_ = &found->second;
  }

  const std::string& key_of(const GpuRowParser::Row& row, const GpuRowParser& parser,
                            LogClock clock) {
    key_ = {static_cast<char>(parser.header().tool), static_cast<char>(clock)};
    for (const auto part : {row.label, row.node, row.uuid, row.model}) {
      if (!part.empty()) key_.append(part);
      key_.push_back('\n');
    }
    return key_;
  }

  bool take_header(std::string_view line) {
    auto header = GpuLogHeader::parse(line, import_.catalogue);
    if (!header) return false;
    if (*header != file_.parser.header()) file_.parser = GpuRowParser(*std::move(header));
    ++file_.block;
    return true;
  }

  bool take_date(const TextLine& line) {
    const bool is_date = file_.dates.take(line, import_.zone);
    if (is_date) ++file_.block;
    return is_date;
  }

  void read_drawn(const TextLine& line) {
    const auto row = file_.tables.take(line.text);
    if (!row) return;
    if (file_.parser.header().tool != GpuTool::tables)
      file_.parser = GpuRowParser(SmiTables::header());
    if (const auto added = add_row({*row, line.file, line.number}); !added)
      throw Failure("{}: {}", line.where(), added.error().message);
  }

  void read_other(const TextLine& line) {
    if (take_header(line.text)) return;
    if (trim(line.text).starts_with('#')) {
      file_.parser.take_units(line.text);
    } else if (file_.parser.header().headings.empty()) {
      take_date(line);
    } else if (const auto added = add_row(line); !added) {
      refuse(line, added.error().message);
    }
  }

  void refuse(const TextLine& line, const std::string& reason) {
    if (is_driver_message(line.text) || line.text.starts_with("'CTRL'")) {
      if (file_.messages.emplace(line.text).second)
        import_.warn(
            fmt::format("{}: {} is no row and was skipped", line.where(), excerpt(line.text)));
    } else if (line.is_cut) {
      import_.warn(line.cut_warning());
    } else {
      throw Failure("{}: {}", line.where(), reason);
    }
  }

  /// Without its last digits a number is still a number. A unit or a word shows that it is whole.
  Result<void> check_row_end(std::string_view last, std::size_t size_before, const TextLine& line) {
    if (!last.empty() && last.find_last_of("0123456789.,:") + 1 != last.size()) return {};
    if (last.size() < size_before || last.empty()) return because("the row is cut short");
    import_.warn(fmt::format("{}: the last line has no line end, so its {} may be cut short",
                             line.where(), excerpt(last)));
    return {};
  }

  Result<void> add_row(const TextLine& line) {
    GpuRowParser& parser = file_.parser;
    const auto is_row = parser.split(line.text);
    if (!is_row || !*is_row) return is_row.map([](bool /*is_blank*/) {});
    if (!parser.has_columns()) parser.choose_columns(import_, line.file, file_.metrics);
    const auto parsed = parser.parse();
    if (!parsed) return tl::unexpected(parsed.error());
    const GpuRowParser::Row& row = **parsed;
    LogClock clock = row.time.find(':') == 2 ? LogClock::time_of_day : LogClock::dated;
    if (!parser.has_times()) clock = LogClock::none;
    Result<Time> time = Time();
    if (clock == LogClock::dated) time = parse_time(row.time, import_.zone, file_.previous);
    if (clock == LogClock::time_of_day) time = file_.clock.at(std::string(row.time));
    if (!time) return tl::unexpected(time.error());
    auto card = cards_.find(key_of(row, parser, clock));
    if (card == cards_.end())
      card = cards_
                 .emplace(key_, NamedCard{file_.card_of(row, clock),
                                          {std::string(row.label), std::string(row.node),
                                           std::string(row.uuid), std::string(row.model)}})
                 .first;
    const std::size_t size_before =
        std::exchange(card->second.card.rows->last_cell_size, row.last_cell.size());
    if (line.is_cut) {
      if (auto whole = check_row_end(row.last_cell, size_before, line); !whole) return whole;
    }
    for (const std::string& warning : row.warnings) import_.warn(warning);
    if (clock == LogClock::dated) import_.times.add(*time, row.time, line.file, line.number);
    file_.add(card->second.card, *time, line.number, row.values);
    return {};
  }

  GpuFile& file_;
  const std::string& name_;
  Import& import_;
  GpuRowParser parser_;  // As the file's was after this thread's last turn.
  std::unordered_map<std::string, NamedCard> cards_;
  std::string key_;
  std::vector<RowAhead> ahead_;
  std::vector<double> values_;
  RowTimes row_times_{import_.zone};
  NamedCard* last_card_ = nullptr;
};

}  // namespace

std::vector<GpuLog> read_gpu_log(Input& input, Import& import) {
  GpuFile file(input.name(), import);
  read_in_pieces(input, import.pieces,
                 [&] { return std::make_unique<GpuLines>(file, input.name(), import); });
  return std::move(file).logs();
}

}  // namespace jobwarden
