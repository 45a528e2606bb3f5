#include "model/job/job.hpp"

#include <cctype>

namespace jobwarden {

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
