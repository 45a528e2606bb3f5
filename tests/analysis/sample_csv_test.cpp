// The quick path, the threads and the temporary file must never change what a file says.

#include "analysis/import/sample_csv.hpp"

#include <gmock/gmock.h>

#include <random>

#include "base/core/text.hpp"
#include "support/sysroot.hpp"

namespace jobwarden {
namespace {

struct CsvWay {
  PieceOptions options;
  std::size_t memory_cap = SIZE_MAX;
};
// Each piece's first row takes the plain path, and no row is as short as this.
constexpr CsvWay kPlainWay{{1, 4}};
constexpr std::array kQuickWays{CsvWay{{1, 1 << 16}}, CsvWay{{3, 300}}, CsvWay{{2, 900}, 0}};

/// By node, metric, id and second.
using CsvContent =
    std::map<std::tuple<std::string, std::string, std::string, std::int64_t>, std::string>;

class MadeUpCsv {
 public:
  explicit MadeUpCsv(unsigned seed) : random_(seed), separator_(",\t;|"[below(4)]) {
    line_end_ = std::array{"\n", "\n", "\r\n", "\r"}.at(below(4));
    if (below(2) == 0) columns_.emplace_back("note");
    if (below(2) == 0) std::ranges::shuffle(columns_, random_);
    std::vector<Row> rows;
    for (int second = 0; second < 4; ++second) {
      for (const char* node :
           {"n1", "n10", "a-node-with-a-long-name-1", "a-node-with-a-long-name-2"})
        add_round(rows, 1767607200 + second, node);
    }
    if (below(3) == 0) std::ranges::shuffle(rows, random_);
    write_header();
    for (Row& row : rows) write_row(row);
  }

  std::size_t below(std::size_t bound) { return random_() % bound; }

  std::string text;
  CsvContent content;

 private:
  using Row = std::map<std::string, std::string>;

  void add_round(std::vector<Row>& rows, int second, const char* node) {
    for (const std::string metric : {"cycles", "mem_free"}) {
      for (const char* id : {"", "1", "10", "a,b;c"}) {
        const std::uint64_t bits = random_() >> below(64);
        const double level = static_cast<double>(bits) / (below(2) == 0 ? 1 : -16);
        std::string value =
            metric == "cycles" ? std::to_string(bits) : fmt::format("{:.4f}", level);
        if (below(30) == 0) value = "";
        for (auto copies = below(30) == 0 ? below(3) : 1; copies > 0; --copies) {
          rows.push_back({{"time", std::to_string(second)},
                          {"node", node},
                          {"metric", metric},
                          {"id", id},
                          {"value", value},
                          {"note", std::to_string(below(200))}});
        }
      }
    }
  }

  void write_header() { text += join(columns_, {&separator_, 1}) + line_end_; }

  void write_row(Row& row) {
    if (below(60) == 0) text += (below(2) == 0 ? "# a comment" : "") + line_end_;
    if (below(200) == 0) {
      std::ranges::shuffle(columns_, random_);
      write_header();
    }
    std::vector<std::string> cells;
    for (const auto& column : columns_) {
      const std::string& cell = row[column];
      const bool quoted = cell.find(separator_) != std::string::npos || below(100) == 0;
      cells.push_back(quoted ? '"' + cell + '"' : cell + (below(100) == 0 ? " " : ""));
    }
    text += join(cells, {&separator_, 1}) + line_end_;
    const bool is_level = row["metric"] == "mem_free" && !row["value"].empty();
    content[{row["node"], row["metric"], row["id"], std::stoll(row["time"])}] =
        is_level ? fmt::format("{}", std::stod(row["value"])) : row["value"];
  }

  std::mt19937_64 random_;
  char separator_;
  std::string line_end_;
  std::vector<std::string> columns_{"time", "node", "metric", "id", "value"};
};

void add_content(const std::string& node, const auto& by_name, CsvContent& content) {
  for (const auto& [metric, by_id] : by_name) {
    for (const auto& [id, track] : by_id) {
      for (const auto& [time, value] : track.readings) {
        content[{node, metric, id, time.time_since_epoch() / std::chrono::seconds(1)}] =
            value ? fmt::format("{}", *value) : "";
      }
    }
  }
}

class SampleCsv : public SysrootTest {
 protected:
  /// With the warnings, or else the error.
  std::pair<CsvContent, std::string> read(const std::string& text, const CsvWay& way) const {
    std::filesystem::create_directories(root);
    std::ofstream(root / "a.csv") << text;
    Import import(Catalogue::built_in(), TimeZone::utc());
    try {
      Input input(root / "a.csv");
      const auto packed = std::make_shared<PackedReadings>(way.memory_cap);
      read_sample_csv(input, import, *packed, way.options);
      packed->hand_over(import.samples);
      import.times.require_plausible();
      for (auto& [name, node] : import.samples.nodes) unpack(node);
    } catch (const Failure& failure) {
      return {{}, failure.what()};
    }
    CsvContent content;
    for (auto& [name, node] : import.samples.nodes) {
      sort_readings(node);
      add_content(name, node.counters, content);
      add_content(name, node.gauges, content);
    }
    return {content, join(import.samples.warnings, "\n")};
  }
};

TEST_F(SampleCsv, MessyAndShuffledFilesGiveWhatWasWritten) {
  for (unsigned seed = 0; seed < 30; ++seed) {
    const MadeUpCsv made(seed);
    const auto expected = std::pair(made.content, std::string());
    ASSERT_EQ(read(made.text, kPlainWay), expected) << seed;
    for (const CsvWay& way : kQuickWays) ASSERT_EQ(read(made.text, way), expected) << seed;
  }
}

TEST_F(SampleCsv, EveryWayMakesTheSameOfADamagedFile) {
  constexpr std::string_view kStrays = "0019.,;\t\"#-e x\r\n\x01\xb9";
  std::size_t refused = 0;
  for (unsigned seed = 0; seed < 120; ++seed) {
    MadeUpCsv made(seed);
    const char stray = kStrays[made.below(kStrays.size())];
    made.text.replace(made.below(made.text.size()), made.below(2), 1, stray);
    if (seed % 4 == 0) made.text.resize(made.text.size() - made.below(30));
    const auto plain = read(made.text, kPlainWay);
    if (plain.first.empty()) ++refused;
    for (const CsvWay& way : kQuickWays) ASSERT_EQ(read(made.text, way), plain) << seed;
  }
  EXPECT_THAT(refused, testing::AllOf(testing::Gt(20), testing::Lt(100)));
}

TEST_F(SampleCsv, ValuesThatOnlyThePlainPathMayJudge) {
  const std::string start =
      "time,node,metric,id,value\n1767607200,n,{0},1,5\n1767607200,n,{0},2,5\n"
      "1767607260,n,{0},1,6\n1767607260,n,{0},2,{1}\n";
  for (const char* metric : {"cycles", "mem_free"}) {
    for (const char* value :
         {"18446744073709551615", "18446744073709551616", "9999999999999999999", "12.0", "12.5",
          "1e3", "-1", "+1", "0x10", "nan", "inf", "1e999", "007", "1 2", "1:", "1/"}) {
      const std::string text = fmt::format(fmt::runtime(start), metric, value);
      EXPECT_EQ(read(text, kQuickWays[0]), read(text, kPlainWay)) << metric << " " << value;
    }
  }
}

TEST_F(SampleCsv, ADecimalMarkHoldsForTheLinesThatOtherThreadsParse) {
  std::string text = "time;node;metric;id;value\n";
  for (int row = 0; row < 40; ++row) {
    const char* value = row == 20 ? "1,5" : row == 30 ? "1.5" : "1";
    text += fmt::format("{};n;mem_free;;{}\n", 1767607200 + row, value);
  }
  for (const CsvWay& way : kQuickWays)
    EXPECT_THAT(read(text, way).second, testing::HasSubstr("a.csv:32: mem_free: the '.'"));
}

}  // namespace
}  // namespace jobwarden
