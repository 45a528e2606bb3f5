#include "analysis/input/json_input.hpp"

#include <rapidjson/error/en.h>
#include <rapidjson/reader.h>

#include <algorithm>
#include <cmath>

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
    if (at_ != end_ && ++at_ == end_) refill();
    return taken;
  }
  std::size_t Tell() const { return before_ + (at_ - room_.data()); }
  // For parsing in place, which is not asked for.
  static char* PutBegin() { return nullptr; }
  static void Put(char /*byte*/) {}
  static std::size_t PutEnd(char* /*begin*/) { return 0; }

  bool is_at_end() const { return at_ == end_; }
  std::size_t line() const { return lines_ + std::count(room_.data(), at_, '\n'); }

 private:
  void refill() {
    lines_ = line();
    before_ = Tell();
    const std::size_t count = input_.read_some(std::span(room_).first(room_.size() - 1));
    room_[count] = '\0';
    at_ = room_.data();
    end_ = at_ + count;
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
  explicit JsonBuilder(const JsonItems& items) : items_(items) {}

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
  bool StartArray() { return open(Json::array()); }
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

  bool open(Json empty) {
    if (std::ssize(open_) == kDeepestNesting)
      throw Failure("it is nested more than {} deep", kDeepestNesting);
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

  const JsonItems& items_;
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
      JsonBuilder builder(items);
      if (const auto result = reader.Parse<kHow>(bytes, builder); result.IsError()) {
        throw Failure("the JSON {} at line {}: {}",
                      bytes.is_at_end() ? "is cut short" : "has an error", bytes.line(),
                      rapidjson::GetParseError_En(result.Code()));
      }
      read(builder.document);
      rapidjson::SkipWhitespace(bytes);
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
