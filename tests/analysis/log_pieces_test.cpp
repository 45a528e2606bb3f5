// Threads, the ends of pieces and the temporary file must never change what a log says.

#include <gmock/gmock.h>

#include <random>

#include "analysis/import/recordings.hpp"
#include "analysis/input/numbers.hpp"
#include "analysis/input/row_times.hpp"
#include "model/samples/stowed_tracks.hpp"
#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

class MadeUpLog {
 public:
  explicit MadeUpLog(unsigned seed) : random_(seed) {
    for (int turn = 0; turn < 40; ++turn) {
      for (std::size_t part = 0; part < 2 + turn / 15U; ++part) add_row(seed % 5, turn, part);
    }
    if (below(4) == 0) text.insert(text.find('\n', text.size() / 2 + below(200)), " x,");
    if (below(4) == 0) text.resize(text.size() - below(9));
  }

  std::string text;

 private:
  std::size_t below(std::size_t bound) { return random_() % bound; }

  void add_row(unsigned format, int turn, std::size_t part) {
    const std::string time = fmt::format("2026-01-05 10:{:02}:{:02}", turn / 6, turn % 6 * 10);
    const int second = 1767607200 + 10 * turn;
    const std::string value = fmt::format(fmt::runtime(turn < 9 ? "{}" : "{}.5"), below(100));
    if (format == 0) {
      text += fmt::format("cpu,cpu=cpu{},host=n{} usage_user={},other=1i {}\n", part / 2, part % 2,
                          value, second);
    } else if (format == 1) {
      if (part == 0 && turn > 20) text += fmt::format("{}\n", second);
      text += fmt::format("DCGM_FI_DEV_GPU_UTIL{{gpu=\"{}\"}} {} {}\n", part, value,
                          turn > 20 ? "" : std::to_string(second));
    } else {
      add_to_table(format, part, time, value);
    }
  }

  void add_to_table(unsigned format, std::size_t part, const std::string& time,
                    const std::string& value) {
    const bool has_header = text.empty() || (part == 0 && below(9) == 0);
    if (has_header) is_swapped_ = below(2) == 0;
    const auto both = [&](std::string_view one, std::string_view other) {
      return fmt::format("{},{}\n", is_swapped_ ? other : one, is_swapped_ ? one : other);
    };
    if (format == 2) {
      if (has_header) text += "time,node," + both("gpu_power", "fan");
      text += fmt::format("{},n{},", time, part) + both(value, below(9) == 0 ? "" : "7");
    } else {
      if (part == 0 && format == 4) text += time + "\n";
      if (has_header)
        text += (format == 3 ? "timestamp,index," : "index,") +
                both("power.draw [W]", "temperature.gpu");
      text += fmt::format("{}{},", format == 3 ? time + "," : "", part) +
              both(value + " W", below(50) == 0 ? "511" : "60");
    }
  }

  std::mt19937 random_;
  bool is_swapped_ = false;
};

/// Its readings and warnings, or else its error.
std::string what_the_log_says(const Path& path, Resources resources, std::size_t piece_bytes) {
  const ReadOptions options{
      .catalogue = Catalogue::built_in(), .resources = resources, .piece_bytes = piece_bytes};
  try {
    SampleSet samples = find_recordings({path}, options).readers.at(0)().samples;
    std::string said = join(samples.warnings, "\n");
    for (auto& [name, node] : samples.nodes) {
      load(node);
      said += fmt::format("\n{} {}", name, fingerprint(name, node));
    }
    return said;
  } catch (const Failure& failure) {
    return std::string("refused: ") + failure.what();
  }
}

using LogPieces = SysrootTest;

TEST_F(LogPieces, AnyCutGivesWhatOnePieceDoes) {
  const Path path = root / "log";
  std::filesystem::create_directories(root);
  int refused = 0;
  for (unsigned seed = 0; seed < 100; ++seed) {
    std::ofstream(path) << MadeUpLog(seed).text;
    const std::string plain = what_the_log_says(path, {}, kPieceBytes);
    refused += static_cast<int>(plain.starts_with("refused"));
    EXPECT_EQ(what_the_log_says(path, {1, 0}, 100), plain) << seed;
    EXPECT_EQ(what_the_log_says(path, {3}, 300), plain) << seed;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(5), testing::Lt(40)));
}

TEST_F(LogPieces, TheQuickParsersAgreeWithThePlainOnes) {
  std::mt19937 random(1);
  const auto changed = [&](std::string text) {
    constexpr std::string_view kLetters = "0123456789012345.,:Z+- e";
    for (auto changes = random() % 3; changes > 0; --changes)
      text[text.size() - 1 - random() % std::min<std::size_t>(text.size(), 12)] =
          kLetters[random() % kLetters.size()];
    return text.substr(0, text.size() - random() % 3);
  };
  const TimeZone zone = or_throw(TimeZone::named("Europe/Oslo"));
  RowTimes times(zone);
  for (int turn = 0; turn < 20'000; ++turn) {
    const std::string number = changed(fmt::format("{}.{}", random() >> random() % 32, random()));
    EXPECT_EQ(parse_level(number), parse_number<double>(number)) << number;
    const std::string time =
        changed(std::array{"2026/01/05 10:00:07.123", "2026-01-05T10:00:59+01:00", "1767607200"}.at(
            turn / 100 % 3));
    const auto plain = parse_time(time, zone);
    EXPECT_EQ(times.parse(time), plain ? std::optional(*plain) : std::nullopt) << time;
  }
}

}  // namespace
}  // namespace jobwarden
