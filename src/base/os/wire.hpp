#pragma once

// Messages between processes of one build. Not a storage format: it changes with the structs.

#include <cereal/archives/binary.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/utility.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>
#include <string>
#include <type_traits>

namespace jobwarden {

template <class Archive, class Message>
  requires std::is_empty_v<Message>
void serialize(Archive& /*archive*/, Message& /*message*/) {}

template <class Message>
std::string to_wire(const Message& message) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive archive(bytes);
  archive(message);
  return std::move(bytes).str();
}

template <class Message>
Message from_wire(const std::string& text) {
  std::istringstream bytes(text);
  cereal::BinaryInputArchive archive(bytes);
  Message message;
  archive(message);
  return message;
}

}  // namespace jobwarden
