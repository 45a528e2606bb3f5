#include "model/job/job.hpp"

#include <cctype>

#include "base/core/text.hpp"

namespace jobwarden {

Result<void> check_tags(const Tags& tags) {
  constexpr std::size_t kMostTags = 32;
  constexpr std::size_t kLongestTag = 200;
  if (tags.size() > kMostTags) return because("a job may have {} tags", kMostTags);
  for (const auto& [key, value] : tags) {
    const std::string tag = fmt::format("{}={}", key, value);
    if (tag.size() > kLongestTag)
      return because("a tag may have {} bytes, and {} has more", kLongestTag, excerpt(tag));
    if (key.empty() || key.find_first_of(" =") != std::string::npos || printable(tag) != tag)
      return because("expected KEY=VALUE with one word as the key, found {}", excerpt(tag));
  }
  return {};
}

std::string file_stem(const Job& job) {
  constexpr std::size_t kLongestId = 100;
  std::string stem = job.id.substr(0, kLongestId);
  for (char& c : stem) {
    const bool inner_mark = &c != stem.data() && (c == '-' || c == '.' || c == '+');
    if (std::isalnum(static_cast<unsigned char>(c)) == 0 && !inner_mark) c = '_';
  }
  const auto start = std::chrono::floor<std::chrono::milliseconds>(job.span.start);
  return fmt::format("{}-{}", stem, start.time_since_epoch().count());
}

std::string run_name(std::uint64_t bits) { return fmt::format("{:012x}", bits >> 16U); }

}  // namespace jobwarden
