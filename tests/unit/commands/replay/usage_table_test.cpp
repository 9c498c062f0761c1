#include "bootstrap/commands/replay/usage_table.hpp"

#include <gmock/gmock.h>

namespace plumb::cli {
namespace {

/// The readings, or the error. It must not matter where the text is cut into chunks.
std::string readings_in(std::string_view text) {
  const auto read = [&](std::size_t chunk) {
    std::string seen;
    UsageTable table{[&](std::string_view workload, const sizing::Reading& reading) {
      seen += fmt::format("{} {} {} {};", workload, reading.at.time_since_epoch() / 1ms,
                          reading.used.cpu.value, reading.used.memory.value);
      return Result<>{};
    }};
    Result<> outcome;
    for (std::size_t at = 0; outcome && at < text.size(); at += chunk) {
      outcome = table.feed(text.substr(at, chunk));
    }
    if (outcome) outcome = table.finish();
    return outcome ? seen : outcome.error().message;
  };
  EXPECT_EQ(read(1), read(4096));
  return read(4096);
}

const std::string usual_header = "workload,timestamp,cpu_cores,memory_bytes\n";

TEST(UsageTables, ReadAlikeHoweverTheyWereSaved) {
  for (const std::string& text : std::vector<std::string>{
           usual_header + "web,1767225600,1.25,524288000\n",
           usual_header + "web,1767225600000,1250m,500Mi",
           usual_header + "web,2026-01-01T00:00:00Z,1.2500,5.24288E+08,,\n\n,,,\n",
           usual_header + "web,2026-01-01 02:00:00+02:00,\"1,25\",\"524,288,000\"\n",
           usual_header + usual_header + " \"web\" , 1767225600.0 , 1.25 , 524288000.0\n",
           "\xef\xbb\xbfWorkload;Timestamp;CPU_Cores;Memory Bytes\r\n\r\n" +
               std::string{"web;1767225600;1,250;524.288.000\r\n"},
           "Usage, by pod\r\rmemory_bytes\tnote\tcpu_cores\tworkload\ttimestamp\r" +
               std::string{"524 288 000\t\t1.25\tweb\t1767225600\r"},
           "sep=|\nworkload|timestamp|cpu_cores|memory_bytes\nweb|1767225600|1.25|524288000\n"}) {
    EXPECT_EQ(readings_in(text), "web 1767225600000 1250 524288000;") << text;
  }
  EXPECT_EQ(readings_in(usual_header + R"("a, ""b""",0,0,0)"), R"(a, "b" 0 0 0;)");
}

TEST(UsageTables, ReadEachOfJoinedFilesByItsOwnHeader) {
  for (const std::string_view second :
       {"memory_bytes,timestamp,cpu_cores,workload\n9,2,3,7",
        "note,Workload,cpu_cores,timestamp,memory_bytes\n,7,3,2,9"}) {
    EXPECT_EQ(readings_in(fmt::format("{}web,1,1,1\n{}", usual_header, second)),
              "web 1000 1000 1;7 2000 3000 9;");
  }
}

TEST(UsageTables, NameTheLineAndTheCauseOfWhatCannotBeRead) {
  const auto row = [](std::string_view cells) {
    return fmt::format("{}\r\n{}", usual_header, cells);
  };
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"\n", "it is empty"},
           {"web,1,1,1\n", "line 1: there is no header"},
           {"\nworkload,timestamp,cpu_cores\n", "line 2: the column memory_bytes is missing"},
           {"workload,timestamp,cpu_cores,CPU cores,memory_bytes", "2 columns named cpu_cores"},
           {std::string{"\xff\xfew\0o\0", 6}, "line 1: this is not UTF-8 text"},
           {row("web,1,0,5,100"), "line 3: it has 5 cells and the header has 4"},
           {row("web,1,1"), "line 3: it has 3 cells"},
           {"workload,timestamp,cpu_cores,memory_bytes,restarts\nweb,1,524288000,2",
            "line 2: it has 4 cells and the header has 5"},
           {row("web,1,,1"), "line 3: cpu_cores is empty"},
           {row("\"web,1,1,1"), "line 3: a quote is not closed"},
           {row("web,1,\"1,250\",1"), "line 3: cpu_cores: \"1,250\" could be thousands"},
           {row("web,1,1,524.288"), "line 3: memory_bytes: \"524.288\" could be thousands"},
           {row("web,1,1,+524.288"), "\"+524.288\" could be thousands"},
           {row("web,1,\"1\"5,1"), "line 3: \"5\" follows a closing quote"},
           {row("workload,timestamp,cpu_cores,disk"), "line 3: the column memory_bytes is missing"},
           {row("web,1,NaN,1"), "\"NaN\" is not a number"},
           {row("web,1,-1,1"), "\"-1\" is negative"},
           {row("web,1,1,1e30"), "\"1e30\" is too large"},
           {row("web,2026-01-01 00:00:00,1,1"), "has no time zone"},
           {row("web,01/02/2026,1,1"), "line 3: timestamp: \"01/02/2026\" is not Unix seconds"},
           {row("web,1767225600000000,1,1"), "is out of range"},
           {row("web,202601021200,1,1"), "is out of range"},
           {row(std::string(70'000, 'x')), "line 3: it is longer than"}}) {
    EXPECT_THAT(readings_in(text), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace plumb::cli
