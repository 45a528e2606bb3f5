#include "analysis/import/labelled_reader.hpp"

#include <bit>
#include <cmath>
#include <unordered_map>

#include "analysis/import/labelled_nodes.hpp"
#include "analysis/input/numbers.hpp"
#include "base/calendar/parse_time.hpp"
#include "model/samples/node_names.hpp"

namespace jobwarden {
namespace {

/// Before a file's name, for its lines that name no node.
constexpr char kOfFile = '\n';

Result<std::uint64_t> count_in(std::string_view text, double factor, bool is_a_double) {
  auto count = parse_counter(text, factor);
  if (count || !is_a_double) return count;
  const double rounded = std::round(parse_level(text).value_or(-1) * factor);
  return rounded >= 0 && rounded < 0x1p64 ? static_cast<std::uint64_t>(rounded) : count;
}

}  // namespace

/// A series that a field's values go to.
struct FieldSink {
  std::uint32_t series = 0;
  bool is_counter = false;
  bool skips_text = false;
  double factor = 1;
  std::size_t route = 0;
};

struct KnownField {
  bool is(const LabelledLine::Field& field) const {
    return name == field.name && unit == field.unit && part == field.part;
  }

  std::string name;
  std::string unit;
  std::string part;
  std::vector<FieldSink> sinks;
};

/// How the last line ended, to tell whether the next one is cut short.
struct LastLineEnd {
  std::optional<Time> time;
  std::ptrdiff_t last_word = 0;  ///< Its size.
};

/// Only a thread whose turn it is may change this.
struct LabelledReader::Shared {
  Import& import;
  std::string unnamed_node;
  LabelledRoutes routes{import};
  std::shared_ptr<PackedReadings> packed =
      std::make_shared<PackedReadings>(import.resources.memory_cap / 2);
  std::vector<std::string> files;
  ByName<std::set<std::uint32_t>> series_of_file;  // The mapped ones, of those that name no node.
  SampleSet raw;                                   // Once all files are read.

  // Of the file that is being read.
  std::shared_ptr<const LabelledFormat> format;
  LastLineEnd end;
  std::optional<Time> date;
};

class LabelledReader::Lines final : public PieceReader {
 public:
  explicit Lines(Shared& shared) : shared_(shared) {}

  bool read_ahead(const TextLine& text) override {
    return format_ && take_text(text, false).value_or(false);
  }

  bool keep(std::size_t lines_before) override {
    if (assumed_state_ != shared_.format->state()) return false;
    hand_in(lines_before);
    return true;
  }

  void begin_turn() override {
    start_anew();
    end_ = shared_.end;
  }

  void read(const TextLine& text) override {
    const auto taken = take_text(text, true);
    if (taken) return;
    if (!text.is_cut) throw Failure("{}: {}", text.where(), taken.error().message);
    shared_.import.warn(text.cut_warning());
  }

  void end_turn() override { hand_in(0); }

  /// Outside a file of lines, it is always this one's turn.
  void add(const LabelledKind& kind, const LabelledLine& line, const std::string& file) {
    constexpr std::size_t kLinesAtOnce = 10'000;
    const auto taken = take(kind, line, {"", file, 1}, true);
    if (!taken) throw Failure("{}: {}", line.measurement, taken.error().message);
    if (++added_ % kLinesAtOnce == 0) hand_in_readings(0);
  }

  void hand_in_readings(std::size_t lines_before) {
    if (shared_.files.empty()) return;
    shared_.import.times.add(std::exchange(times_, {}), shared_.files.back(), lines_before);
    shared_.packed->append(batch_);
    batch_.clear();
    node_ = {};
    time_text_.clear();
    // Where ids are those of devices, every node brings its own.
    constexpr std::size_t kOwnSeriesOfNode = 1000;
    const SeriesCounts counts = shared_.packed->counts();
    require_few_series({counts.nodes, shared_.routes.metrics(),
                        counts.series - std::min(counts.series, counts.nodes * kOwnSeriesOfNode)},
                       shared_.files.back());
  }

 private:
  void start_anew() {
    format_ = shared_.format->clone();
    assumed_state_ = format_->state();
    batch_.clear();
    times_ = {};
    node_ = {};
    time_text_.clear();
    end_ = {};
  }

  void hand_in(std::size_t lines_before) {
    hand_in_readings(lines_before);
    if (end_.time) shared_.end.time = end_.time;
    if (end_.last_word > 0) shared_.end.last_word = end_.last_word;
    shared_.format = std::move(format_);
    start_anew();
  }

  /// False if it has to wait for its turn.
  Result<bool> take_text(const TextLine& text, bool in_turn) {
    if (text.text.empty() || (text.text.front() <= ' ' && trim(text.text).empty())) return true;
    line_.clear();
    if (const auto split = format_->split(text.text, line_); !split)
      return tl::unexpected(split.error());
    if (line_.fields.empty() && line_.time.empty()) return true;
    // Without its last characters, a time, a value or a name is still one.
    const auto is_gap = [](char c) { return c <= ' ' || c == ',' || c == ';' || c == '|'; };
    const std::string_view filled = trim(text.text);
    const auto size = std::find_if(filled.rbegin(), filled.rend(), is_gap) - filled.rbegin();
    if (!line_.fields.empty() && std::exchange(end_.last_word, size) > size && text.is_cut)
      return because("it is cut short");
    return take(format_->kind(), line_, text, in_turn);
  }

  Result<bool> take(const LabelledKind& kind, const LabelledLine& line, const TextLine& text,
                    bool in_turn) {
    if (!in_turn && (line.time.empty() || line.fields.empty())) return false;
    if (const auto timed = take_time(line, text); !timed) return tl::unexpected(timed.error());
    if (line.fields.empty()) return true;
    if (const auto sound = check_name(line.node); !sound) return tl::unexpected(sound.error());
    take_node(kind, line, text.file);
    return take_fields(kind, line, in_turn);
  }

  Result<bool> take_fields(const LabelledKind& kind, const LabelledLine& line, bool in_turn) {
    std::vector<KnownField>& known = fields_like(kind, line);
    auto next = known.begin();
    for (const LabelledLine::Field& field : line.fields) {
      if (next == known.end() || !next->is(field))
        next = std::ranges::find_if(known, [&](const KnownField& one) { return one.is(field); });
      if (next == known.end()) {
        if (!in_turn) return false;
        auto learned = learn(kind, line, field);
        if (!learned) return tl::unexpected(learned.error());
        next = known.insert(known.end(), *std::move(learned));
      }
      for (const FieldSink& sink : (next++)->sinks) {
        if (add_value(sink, field.value, kind)) continue;
        if (!in_turn) return false;
        return tl::unexpected(complaint(sink, line, field));
      }
    }
    return true;
  }

  Result<void> take_time(const LabelledLine& line, const TextLine& text) {
    if (line.time.empty()) {
      if (!shared_.date) return because("expected a time at the end of {}", excerpt(text.text));
      time_text_.clear();
      batch_.set_time(*shared_.date);
    } else if (line.time != time_text_ || line.fields.empty()) {
      const auto time = parse_time(line.time, shared_.import.zone, end_.time);
      if (!time) return tl::unexpected(time.error());
      time_text_ = line.time;
      end_.time = *time;
      times_.add(*time, line.time, {}, text.number);
      batch_.set_time(*time);
      if (line.fields.empty()) shared_.date = *time;
    }
    return {};
  }

  void take_node(const LabelledKind& kind, const LabelledLine& line, const std::string& file) {
    if (!node_.empty() && line.node == node_) return;
    key_ = line.node;
    if (key_.empty())
      key_ = kind.unmapped == LabelledKind::Unmapped::kept ? shared_.unnamed_node : kOfFile + file;
    auto& [name, node] = *nodes_.try_emplace(key_).first;
    node.name = name;
    if (std::exchange(node_, name).data() != name.data()) batch_.set_node(node);
  }

  /// Lines that differ only in their node and time have the same fields, mostly in the same order.
  std::vector<KnownField>& fields_like(const LabelledKind& kind, const LabelledLine& line) {
    constexpr std::size_t kMostKnown = 50'000;
    key_.assign(1, kind.mappings[0]).append(line.measurement);
    for (const auto& [key, value] : line.labels)
      key_.append(1, '\0').append(key).append(1, '\0').append(value);
    if (known_fields_ > kMostKnown) {
      known_.clear();
      known_fields_ = 0;
    }
    return known_[key_];
  }

  Result<KnownField> learn(const LabelledKind& kind, const LabelledLine& line,
                           const LabelledLine::Field& field) {
    const auto outlets = shared_.routes.outlets_of(kind, line, field, std::string(node_));
    if (!outlets) return tl::unexpected(outlets.error());
    KnownField known{std::string(field.name), std::string(field.unit), std::string(field.part)};
    for (const auto& [route, id, factor] : *outlets) {
      const Target& target = shared_.routes.all()[route].target;
      known.sinks.push_back(
          {shared_.packed->number(std::to_string(route), id, target.is_counter), target.is_counter,
           !target.mapping && kind.unmapped == LabelledKind::Unmapped::named, factor, route});
    }
    for (const FieldSink& sink : known.sinks) {
      if (node_.starts_with(kOfFile) && !sink.skips_text)
        shared_.series_of_file[std::string(node_)].insert(sink.series);
    }
    ++known_fields_;
    require_few_series({0, shared_.routes.metrics(), 0}, shared_.files.back());
    return known;
  }

  bool add_value(const FieldSink& sink, std::string_view text, const LabelledKind& kind) {
    if (sink.is_counter && !says_no_value(text)) {
      const auto count = count_in(text, sink.factor, kind.counts_are_doubles);
      if (count) batch_.add(sink.series, *count);
      return count.has_value();
    }
    const auto number = text.empty() ? NAN : parse_level(text);
    const double level = number.value_or(NAN) * sink.factor;
    if (std::isfinite(level)) {
      batch_.add(sink.series, std::bit_cast<std::uint64_t>(level));
    } else if (number && !sink.skips_text) {
      batch_.add_missing(sink.series);
    }
    return number || sink.skips_text;
  }

  Error complaint(const FieldSink& sink, const LabelledLine& line,
                  const LabelledLine::Field& field) const {
    const std::string name = name_of_field(line, field, '.');
    if (!sink.is_counter || !parse_level(field.value))
      return Error(fmt::format("{}: expected a number, found {}", name, excerpt(field.value)));
    const auto& hints = shared_.routes.rate_hints();
    const auto hint = hints.find(shared_.routes.all()[sink.route].target.name);
    return Error(fmt::format("{}: {}{}", name,
                             parse_counter(field.value, sink.factor).error().message,
                             hint == hints.end() ? "" : "; " + hint->second));
  }

  Shared& shared_;
  std::unique_ptr<LabelledFormat> format_;  // Null until its first turn.
  std::string assumed_state_;
  std::unordered_map<std::string, std::vector<KnownField>> known_;
  std::size_t known_fields_ = 0;
  std::unordered_map<std::string, ReadingBatch::Node> nodes_;
  std::string key_;
  LabelledLine line_;
  std::size_t added_ = 0;

  // Of the piece.
  ReadingBatch batch_;
  TimeCheck times_;
  std::string_view node_;
  std::string time_text_;
  LastLineEnd end_;
};

LabelledReader::LabelledReader(Import& import, std::string unnamed_node)
    : shared_(new Shared{import, std::move(unnamed_node)}),
      own_lines_(std::make_unique<Lines>(*shared_)) {}

LabelledReader::~LabelledReader() = default;

void LabelledReader::read(Input& input, std::unique_ptr<LabelledFormat> format) {
  own_lines_->hand_in_readings(0);
  shared_->files.push_back(input.name());
  shared_->format = std::move(format);
  shared_->end = {};
  shared_->date.reset();
  read_in_pieces(input, shared_->import.pieces, [&] { return std::make_unique<Lines>(*shared_); });
}

void LabelledReader::add(const LabelledKind& kind, const LabelledLine& line,
                         const std::string& file) {
  if (shared_->files.empty() || shared_->files.back() != file) {
    own_lines_->hand_in_readings(0);
    shared_->files.push_back(file);
  }
  own_lines_->add(kind, line, file);
}

std::vector<std::string> LabelledReader::close() {
  own_lines_->hand_in_readings(0);
  std::exchange(shared_->packed, nullptr)->hand_over(shared_->raw);
  std::vector<std::string> named;
  for (const auto& [name, node] : shared_->raw.nodes) {
    if (!name.starts_with(kOfFile)) named.push_back(name);
  }
  return named;
}

void LabelledReader::finish() {
  shared_->routes.require_needed();
  SampleSet raw;
  ByName<std::vector<std::pair<std::string, Span>>> files_of_node;
  for (auto& [name, node] : std::exchange(shared_->raw.nodes, {})) {
    const std::string meant = name.starts_with(kOfFile)
                                  ? shared_->import.unnamed_nodes.named_node_of(name.substr(1))
                                        .value_or(shared_->unnamed_node)
                                  : name;
    if (name.starts_with(kOfFile)) {
      const Span span = node.packed.front().span;
      for (const auto& [other, its_span] : files_of_node[meant]) {
        const auto& own = shared_->series_of_file[name];
        if (span.overlap(its_span) > Duration::zero() &&
            std::ranges::find_first_of(own, shared_->series_of_file[other]) != own.end()) {
          throw Failure(
              "{} and {} have the same metrics at the same time, and do not say of which node or "
              "GPU; give each a column for that",
              other.substr(1), name.substr(1));
        }
      }
      files_of_node[meant].emplace_back(name, span);
    }
    append_tracks(raw.nodes[meant], std::move(node));
  }
  merge_node_aliases(raw);
  shared_->routes.warn_of_unmapped();
  add_labelled_nodes(std::move(raw), shared_->routes, name_some(shared_->files), shared_->import);
}

}  // namespace jobwarden
