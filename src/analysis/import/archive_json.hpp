#pragma once

#include <functional>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "base/os/files.hpp"

/// For the readers of a job archive's files alone, since the JSON header is slow to compile.
namespace jobwarden {

using Json = nlohmann::json;

/// Throws Failure, with the file, if it or what `read` makes of it is wrong.
void read_json(const Path& path, const std::function<void(const Json&)>& read);

/// A name or a number, as text.
std::optional<std::string> text_of(const Json& object, std::string_view key);

/// The list under this key; an empty one if there is none.
const Json& list_in(const Json& object, std::string_view key);

}  // namespace jobwarden
