// fuzz                      lists the targets.
// fuzz FOLDER/TARGET [...]  seeds that folder and fuzzes from it, with libFuzzer's options.
// fuzz FOLDER/TARGET/FILE   reads one input.

#include <algorithm>
#include <array>
#include <cstdlib>
#include <random>

#include "targets.hpp"

namespace {

jobwarden::fuzz::Target chosen;

// Most faults lie in arithmetic, and changing a byte at a time is slow to reach these.
// clang-format off
constexpr auto kHardNumbers = std::to_array<std::string_view>({
    "0", "-1", "1e-9", "1e-320", "1e9", "1e18", "1e39", "1.7e308", "-1.7e308", "nan", "inf", "65535",
    "999999999", "2147483647", "-2147483648", "4294967295", "7258118399", "9223372036854775807",
    "-9223372036854775808", "18446744073709551615"});
// clang-format on

/// Replaces the number at or after `at`.
void harden_number(std::string& text, std::size_t at, std::string_view number) {
  at = text.find_first_of("0123456789", at);
  if (at == std::string::npos) return;
  const std::size_t begin = text.find_last_not_of("0123456789.", at) + 1;
  text.replace(begin, text.find_first_not_of("0123456789.", at) - begin, number);
}

void repeat_line(std::string& text, std::size_t at) {
  const std::size_t begin = text.rfind('\n', at) + 1;
  text.insert(begin, text.substr(begin, text.find('\n', begin) + 1 - begin));
}

}  // namespace

// NOLINTBEGIN(readability-identifier-naming)
extern "C" int LLVMFuzzerInitialize(const int* argc, char*** argv) {
  using namespace jobwarden;
  const Path path = *argc > 1 ? (*argv)[1] : "";
  const bool is_one_input = std::filesystem::is_regular_file(path);
  const std::string name = (is_one_input ? path.parent_path() : path).filename();
  const auto targets = fuzz::all_targets();
  const auto found = std::ranges::find(targets, name, &fuzz::Target::name);
  if (found == targets.end()) {
    for (const auto& target : targets) fmt::print("{}\n", target.name);
    std::exit(path.empty() ? 0 : 2);
  }
  chosen = *found;
  if (is_one_input) return 0;
  or_throw(make_folder(path));
  for (std::size_t at = 0; at < chosen.seeds.size(); ++at)
    or_throw(write_file_atomically(path / fmt::format("seed-{}", at), chosen.seeds[at]));
  return 0;
}

extern "C" std::size_t LLVMFuzzerMutate(char* bytes, std::size_t size, std::size_t most);

extern "C" std::size_t LLVMFuzzerCustomMutator(char* bytes, std::size_t size, std::size_t most,
                                               unsigned seed) {
  std::minstd_rand random(seed);
  const auto choice = random() % 8;
  if (size == 0 || choice > 3) return LLVMFuzzerMutate(bytes, size, most);
  std::string text(bytes, size);
  const std::size_t at = random() % size;
  if (choice == 0) {
    repeat_line(text, at);
  } else {
    harden_number(text, at, kHardNumbers.at(random() % kHardNumbers.size()));
  }
  return text.copy(bytes, most);
}

extern "C" int LLVMFuzzerTestOneInput(const char* bytes, std::size_t size) {
  jobwarden::fuzz::read_or_refuse(chosen, {bytes, size});
  return 0;
}
// NOLINTEND(readability-identifier-naming)
