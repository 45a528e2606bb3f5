#include <gmock/gmock.h>

#include "base/calendar/parse_time.hpp"
#include "base/core/host_list.hpp"
#include "base/core/text.hpp"
#include "base/core/time.hpp"
#include "base/core/units.hpp"
#include "model/job/job.hpp"

namespace jobwarden {
namespace {

using namespace std::chrono_literals;
using testing::ElementsAre;

constexpr Time kTen(1'767'607'200s);  // 2026-01-05T10:00:00Z

TEST(Time, ParsesEverySpellingOfOneMoment) {
  for (const char* text :
       {"1767607200", "1767607200.0", "1767607200000", "1767607200000000", "1767607200000000000",
        "2026-01-05T10:00:00Z", "2026-01-05 10:00Z", "2026-01-05T11:30:00+01:30",
        "2026-01-05T05:00:00-0500", "2026-01-05T12:00:00+02"}) {
    EXPECT_EQ(parse_time(text, TimeZone::utc()), kTen) << text;
  }
}

TEST(Time, ParsesWhatSpreadsheetsWrite) {
  for (const char* text : {"25.01.2026 15:00", "25.1.2026 15:00:00", "25/01/2026 15:00",
                           "1/25/2026 3:00:00 PM", "2026-01-25 03:00pm", "25-01-2026 3:00 PM UTC",
                           "1/25/2026, 3:00:00\u202fPM", "25.01.2026  3:00\u00a0PM"})
    EXPECT_EQ(parse_time(text, TimeZone::utc()), kTen + 20 * 24h + 5h) << text;
  EXPECT_EQ(parse_time("5.1.2026 12:00 AM", TimeZone::utc()), kTen - 10h);
  EXPECT_EQ(parse_time("5.1.2026 12:00 PM", TimeZone::utc()), kTen + 2h);
  EXPECT_EQ(parse_time("1/1/2026 10:00", TimeZone::utc()), kTen - 4 * 24h);
}

TEST(Time, KeepsFractionsExactly) {
  EXPECT_EQ(parse_time("1767607200.123456789", TimeZone::utc()), kTen + 123'456'789ns);
  EXPECT_EQ(parse_time("1767607200123.5", TimeZone::utc()), kTen + 123'500us);
  EXPECT_EQ(parse_time("2026-01-05T10:00:00.25Z", TimeZone::utc()), kTen + 250ms);
}

TEST(Time, RefusesWhatIsNoTime) {
  for (const char* text : {"", "soon", "-5", "03/04/2026", "2026-02-30", "2026-01-05T25:00",
                           "99999999999", "2026-01-05T10:00:00Zulu", "99999999999999999999999",
                           "1e9", "01.25.2026", "13/13/2026", "25.01.26", "2026-01-05 13:00 PM"}) {
    EXPECT_FALSE(parse_time(text, TimeZone::utc())) << text;
  }
}

TEST(Time, Formats) {
  EXPECT_EQ(format_utc(kTen + 999ms), "2026-01-05T10:00:00Z");
  EXPECT_EQ(format_duration(4200ms), "4.2 s");
  EXPECT_EQ(format_duration(59'970ms), "1 min 00 s");
  EXPECT_EQ(format_duration(86'486s), "24 h 01 min");
}

TEST(HostList, ExpandsAsSlurmDoes) {
  EXPECT_THAT(*expand_host_list("b04-[09-10]"), ElementsAre("b04-09", "b04-10"));
  EXPECT_THAT(*expand_host_list("a,b[001,003],foo0[10-11]"),
              ElementsAre("a", "b001", "b003", "foo010", "foo011"));
  EXPECT_THAT(*expand_host_list("r[1-2]n[9-10]"), ElementsAre("r1n9", "r1n10", "r2n9", "r2n10"));
}

TEST(HostList, RefusesBrokenAndHugeLists) {
  for (const char* list :
       {"", "n[1-", "n]", "n[]", "n[3-1]", "n[a]", "n[0-4294967295]", "n[0-999][0-999]"}) {
    EXPECT_FALSE(expand_host_list(list)) << list;
  }
}

TEST(Units, ConvertOnlyLikeToLike) {
  EXPECT_EQ(unit_factor("GF/s", "MFlop/s"), 1e3);
  EXPECT_EQ(unit_factor("MiB", "B"), 1048576);
  EXPECT_EQ(unit_factor("IPC", "1"), 1);
  EXPECT_EQ(unit_factor("GB/s", "GB"), std::nullopt);
  EXPECT_EQ(readable_unit("MFlop/s", 2500).name, "GFlop/s");
  EXPECT_EQ(readable_unit("MFlop/s", 2500).divisor, 1e3);
  EXPECT_EQ(readable_unit("%", 2500).name, "%");
}

TEST(Units, CaseMattersOnlyWhereItTellsTwoApart) {
  EXPECT_EQ(unit_factor("MIB", "B"), 1048576);
  EXPECT_EQ(unit_factor("mib", "B"), 1048576);
  EXPECT_EQ(unit_factor("Mbyte/s", "B/s"), 1e6);
  EXPECT_EQ(unit_factor("mflop/s", "MFlop/s"), 1);
  EXPECT_EQ(unit_factor("mW", "W"), 1e-3);
  EXPECT_EQ(unit_factor("MW", "W"), 1e6);
  EXPECT_EQ(unit_factor("Gb/s", "B/s"), std::nullopt);
  EXPECT_EQ(unit_factor("Mb", "B"), std::nullopt);
}

TEST(Text, SplitsWordsAsAShellDoes) {
  EXPECT_THAT(*shell_words(R"(--a 'b c' "d\"e" f\ g '')"),
              ElementsAre("--a", "b c", "d\"e", "f g", ""));
  EXPECT_FALSE(shell_words("'open"));
}

TEST(Text, PrintableKeepsLettersAndDisarmsControls) {
  EXPECT_EQ(printable("90 °C\x1b[2J\n\xc2\x9b\xff"), "90 °C?[2J????");
  EXPECT_EQ(printable("a\xe2\x80\xae"
                      "b\xe2\x80\xac…"),
            "a???b???…");
}

TEST(Job, FileStemStaysInItsFolder) {
  EXPECT_EQ(file_stem({.id = "../12[3].srv", .span = {kTen, kTen}}), "_._12_3_.srv-1767607200000");
}

}  // namespace
}  // namespace jobwarden
