#pragma once

#include <string>
#include <utility>
#include <vector>

#include "model/job/health.hpp"

namespace jobwarden {

/// A label and a sentence for each thing that was looked at.
std::vector<std::pair<std::string_view, std::string>> health_in_words(const Health& health);

std::string health_text(const Health& health);

}  // namespace jobwarden
