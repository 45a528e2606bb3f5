#include "analysis/input/json_input.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>
#include <cstring>

#include "analysis/input/numbers.hpp"
#include "base/core/nesting.hpp"

namespace jobwarden {
namespace {

// NOLINTBEGIN(readability-identifier-naming): RapidJSON's names

/// Ends with NUL.
class JsonBytes {
 public:
  using Ch = char;

  explicit JsonBytes(Input& input) : input_(input) { refill(); }

  char Peek() const { return *at_; }
  char Take() {
    const char taken = *at_;
    if (at_ != end_) ++at_;
    if (at_ == end_) refill();
    return taken;
  }
  std::size_t Tell() const { return before_ + (at_ - room_.data()); }
  // For parsing in place, which is not asked for.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*byte*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

  /// The number or constant that comes next, after any white space. It is not taken yet.
  std::string_view next_word() {
    constexpr std::ptrdiff_t kLongestWord = 64;
    skip_space();
    if (end_ - at_ < kLongestWord) refill();
    const char* stop = at_;
    while (*stop > ',' && *stop != ']') ++stop;
    if (*stop == '+') stop += std::strspn(stop, "+0123456789");
    return {at_, stop};
  }

  /// Takes so many bytes, and then a comma if there is one.
  bool skip_with_comma(std::size_t count) {
    at_ += count;
    if (at_ == end_) refill();
    skip_space();
    return Peek() == ',' && Take() == ',';
  }

  Failure failure(std::string_view what) const {
    const std::size_t line = lines_ + std::count(room_.data(), at_, '\n');
    return Failure("{}:{}: {}", input_.name(), line, is_at_end() ? "the JSON is cut short" : what);
  }

  void skip_space() {
    while (*at_ <= ' ' && (*at_ == ' ' || *at_ == '\n' || *at_ == '\r' || *at_ == '\t')) Take();
  }

  bool is_at_end() const { return at_ == end_; }

 private:
  /// What is not taken yet moves to the front.
  [[gnu::noinline]] void refill() {
    const std::string_view taken(room_.data(), at_);
    for (auto at = taken.find('\n'); at != std::string_view::npos; at = taken.find('\n', at + 1))
      ++lines_;
    before_ += taken.size();
    std::size_t size = end_ - at_;
    std::memmove(room_.data(), at_, size);
    for (std::size_t count = 1; count > 0 && size < room_.size() / 2; size += count)
      count = input_.read_some(std::span(room_).subspan(size, room_.size() - 1 - size));
    room_[size] = '\0';
    at_ = room_.data();
    end_ = at_ + size;
  }

  Input& input_;
  std::vector<char> room_ = std::vector<char>(1U << 16U);
  const char* at_ = room_.data();
  const char* end_ = at_;
  std::size_t before_ = 0;
  std::size_t lines_ = 1;
};

class JsonBuilder : public rapidjson::BaseReaderHandler<rapidjson::UTF8<>, JsonBuilder> {
 public:
  JsonBuilder(JsonBytes& bytes, const JsonItems& items) : bytes_(bytes), items_(items) {}

  bool Null() { return add(nullptr); }
  bool Bool(bool value) { return add(value); }
  bool String(const char* text, unsigned size, bool /*copy*/) {
    return add(std::string(text, size));
  }
  bool RawNumber(const char* digits, unsigned size, bool /*copy*/) {
    const std::string_view text(digits, size);
    const auto number = parse_level(text);
    if (!number) throw Failure("the number {} is out of range", excerpt(text));
    if (*number != std::floor(*number)) return add(*number);
    const auto whole = parse_number<std::int64_t>(text);
    return whole ? add(*whole) : add(*number);
  }
  bool Key(const char* text, unsigned size, bool /*copy*/) {
    path_.back().assign(text, size);
    return true;
  }
  bool StartObject() { return open(Json::object()); }
  bool StartArray() {
    const bool is_of_levels = items_.is_of_levels && items_.is_of_levels(path_);
    open(Json::array());
    if (is_of_levels) take_levels();
    return true;
  }
  bool EndObject(unsigned /*members*/) { return close(); }
  bool EndArray(unsigned /*elements*/) { return close(); }

  Json document;

 private:
  bool add(auto&& value) {
    if (open_.empty()) {
      document = std::forward<decltype(value)>(value);
    } else if (open_.back().is_array()) {
      open_.back().get_ref<Json::array_t&>().emplace_back(std::forward<decltype(value)>(value));
    } else {
      open_.back()[path_.back()] = std::forward<decltype(value)>(value);
    }
    return true;
  }

  /// Such a list is the bulk of a document, and the parser would take five times as long over it.
  /// What is no number is left to the parser.
  void take_levels() {
    levels_.clear();
    for (bool has_more = true; has_more;) {
      const std::string_view word = bytes_.next_word();
      const auto level = word == "null" ? NAN : parse_level(word);
      if (word.empty() && !levels_.empty() && bytes_.Peek() == ']')
        throw bytes_.failure("a list ends with a comma");
      if (!level || (word != "null" && !std::isfinite(*level))) return;
      levels_.push_back(*level);
      has_more = bytes_.skip_with_comma(word.size());
    }
    if (bytes_.Peek() != ']') throw bytes_.failure("expected a comma or the list's end");
    std::vector<std::uint8_t> bytes(levels_.size() * sizeof(double));
    std::memcpy(bytes.data(), levels_.data(), bytes.size());
    open_.back() = Json::binary(std::move(bytes));
  }

  bool open(Json empty) {
    if (std::ssize(open_) == kDeepestNesting)
      throw bytes_.failure(fmt::format("it is nested more than {} deep", kDeepestNesting));
    open_.push_back(std::move(empty));
    path_.emplace_back();
    return true;
  }

  bool close() {
    Json value = std::move(open_.back());
    open_.pop_back();
    path_.pop_back();
    if (items_.is_item && items_.is_item(path_) && !items_.take(path_, value)) return true;
    return add(std::move(value));
  }

  JsonBytes& bytes_;
  const JsonItems& items_;
  std::vector<double> levels_;
  std::vector<Json> open_;
  std::vector<std::string> path_;
};

// NOLINTEND(readability-identifier-naming)

}  // namespace

void read_json(Input& input, const JsonItems& items, const std::function<void(const Json&)>& read) {
  constexpr unsigned kHow = rapidjson::kParseNumbersAsStringsFlag |
                            rapidjson::kParseValidateEncodingFlag |
                            rapidjson::kParseStopWhenDoneFlag;
  JsonBytes bytes(input);
  rapidjson::Reader reader;
  try {
    do {
      JsonBuilder builder(bytes, items);
      if (const auto result = reader.Parse<kHow>(bytes, builder); result.IsError()) {
        throw bytes.failure(
            fmt::format("invalid JSON: {}", rapidjson::GetParseError_En(result.Code())));
      }
      read(builder.document);
      bytes.skip_space();
    } while (!bytes.is_at_end());
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Failure("{}: {}", input.name(), message.substr(message.find("] ") + 2, 200));
  } catch (const Failure& failure) {
    if (std::string_view(failure.what()).starts_with(input.name())) throw;
    throw Failure("{}: {}", input.name(), failure.what());
  }
}

void read_json(const Path& path, const std::function<void(const Json&)>& read) {
  Input input(path);
  read_json(input, {}, read);
}

std::optional<std::string> text_of(const Json& object, std::string_view key) {
  const auto found = object.find(key);
  if (found == object.end()) return std::nullopt;
  if (found->is_number()) {
    // Some tools write every number as "7.0".
    const std::string number = found->dump();
    return number.substr(0, number.size() - (number.ends_with(".0") ? 2 : 0));
  }
  if (!found->is_string() || found->get<std::string>().empty()) return std::nullopt;
  return found->get<std::string>();
}

const Json& list_in(const Json& object, std::string_view key) {
  static const Json none = Json::array();
  const auto found = object.find(key);
  return found != object.end() && found->is_array() ? *found : none;
}

}  // namespace jobwarden
