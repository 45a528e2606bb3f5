#include "analysis/import/archive_json.hpp"

#include "analysis/input/input.hpp"
#include "base/core/nesting.hpp"

namespace jobwarden {

void read_json(const Path& path, const std::function<void(const Json&)>& read) {
  const std::string text = Input(path).read_rest();
  refuse_deep_json(text, path.native());
  try {
    read(Json::parse(text));
  } catch (const Json::exception& error) {
    const std::string_view message = error.what();
    throw Failure("{}: {}", path.string(), message.substr(message.find("] ") + 2, 200));
  } catch (const Failure& failure) {
    throw Failure("{}: {}", path.string(), failure.what());
  }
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
