#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "analysis/input/input.hpp"

/// For the readers of JSON alone, since the JSON header is slow to compile.
namespace jobwarden {

using Json = nlohmann::json;

/// The keys that lead to a value, with "" for the element of a list.
using JsonPath = std::span<const std::string>;

/// The bulk of a document, which is looked at one item at a time.
struct JsonItems {
  std::function<bool(JsonPath)> is_item;
  /// May shrink the item. It is left out of its list unless this returns true.
  std::function<bool(JsonPath, Json&)> take;
  /// Such a list, if it has only numbers and nulls, becomes a binary of doubles with NaN for null.
  std::function<bool(JsonPath)> is_of_levels;
};

/// Calls `read` with each of the documents that follow each other in the input. Throws as below.
void read_json(Input& input, const JsonItems& items, const std::function<void(const Json&)>& read);

/// Throws Failure, with the file, if it or what `read` makes of it is wrong.
void read_json(const Path& path, const std::function<void(const Json&)>& read);

/// A name or a number, as text.
std::optional<std::string> text_of(const Json& object, std::string_view key);

/// The list under this key; an empty one if there is none.
const Json& list_in(const Json& object, std::string_view key);

}  // namespace jobwarden
