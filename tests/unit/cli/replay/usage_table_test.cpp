#include "cli/replay/usage_table.hpp"

#include <gmock/gmock.h>

namespace plumb::cli {
namespace {

/// The readings, or the error. It must not matter where the text is cut into chunks.
std::string readings_in(std::string_view text, const TableChoices& choices = {}) {
  const auto read = [&](std::size_t chunk) {
    std::string seen;
    UsageTable table{choices, [&](std::string_view workload, const Reading& reading) {
                       seen += fmt::format("{} {} {} {};", workload,
                                           reading.at.time_since_epoch() / 1ms,
                                           reading.used.cpu.value, reading.used.memory.value);
                       return Result<>{};
                     }};
    Result<> outcome;
    for (std::size_t at = 0; outcome && at < text.size(); at += chunk) {
      outcome = table.feed(text.substr(at, chunk));
    }
    if (outcome) outcome = table.finish();
    if (table.gaps() > 0) seen += fmt::format("{} left out", table.gaps());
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
           "Pod CPU and memory\nExported by hand\n" + usual_header + "web,1767225600,1.25,500Mi",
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

TEST(UsageTables, KeepWorkloadsApartByEveryColumnThatNamesThem) {
  for (const auto& [text, readings] : std::vector<std::pair<std::string, std::string>>{
           {"workload,namespace,timestamp,cpu_cores,memory_bytes\nweb,shop,1,1,1\nweb,bank,2,1,1",
            "shop/web 1000 1000 1;bank/web 2000 1000 1;"},
           {"container,k8s.pod.name,Cluster,node,time,cpu_m,mem_b\napp,web-1,eu,n1,1,1,1",
            "eu/web-1/app 1000 1 1;"},
           {"workload,pod,time,cpu_m,mem_b\nweb,a,1,1,1\nweb,b,2,1,1",
            "web 1000 1 1;web 2000 1 1;"},
           {"ns,name,time,cpu_m,mem_b\na/b,c,1,1,1\na,b/c,1,1,1",
            "a%2Fb/c 1000 1 1;a/b/c 1000 1 1;"},
           {"time,cpu_m,mem_b\n1,1,1", "workload 1000 1 1;"}}) {
    EXPECT_EQ(readings_in(text), readings);
  }
}

TEST(UsageTables, ReadWhatGrafanaAndLoggersOfKubectlTopWrite) {
  const std::string top = "NAME   CPU(cores)   MEMORY(bytes)   \n";
  const std::string row = "web    250m         500Mi           \n";
  const std::vector<std::string> texts{
      "time,pod,cpu,memory\n2026-01-01T01:00:00+0100,web,250m,500 MiB",
      "sep=,\n\"Time\",\"pod\",\"CPU Usage\",\"Memory Usage\"\n" +
          std::string{"2026-01-01 00:00:00 +0000 UTC,web,0.25 cores,524.288 MB"},
      "date,time,pod,cpu_millicores,memory_mib,cpu_limit\n" +
          std::string{"2026-01-01,00:00Z,web,250,500,\"a\nb\""},
      "ts,pod,cpu,container_memory_working_set_bytes\n" +
          std::string{"1767225600000000000,web,250000000n,524288000"},
      "Pod CPU memory\nThu Jan  1 00:00:00 UTC 2026\n" + top + row,
      "=== Thu 01 Jan 2026 12:00:00 AM UTC ===\n" + top + "-----\n" + row,
      top + "Timestamp: 1767225600\n" + top + row,
      "2026-01-01 00:00:00Z " + top + "2026-01-01 00:00:00Z " + row,
      top + "Thu Jan  1 03:00:00 +03 2026 " + row,
      "1767225600,NAME,CPU(cores),MEMORY(bytes),\n1767225600,web,250m,512000Ki,"};
  for (const auto& text : texts) {
    EXPECT_EQ(readings_in(text), "web 1767225600000 250 524288000;") << text;
  }
  EXPECT_EQ(
      readings_in("1767225600\nNAMESPACE POD NAME CPU(cores) MEMORY(bytes)\nshop web app 1m 1Ki\n"
                  "1767225660\nerror: Metrics not available\n1767225720\nshop web app 2m 1Ki"),
      "shop/web/app 1767225600000 1 1024;shop/web/app 1767225720000 2 1024;1 left out");
  EXPECT_EQ(readings_in(usual_header + "web,1,,1\nweb,2,1,NaN\nweb,3,1,1"),
            "web 3000 1000 1;2 left out");
}

TEST(UsageTables, FollowWhatTheFlagsSay) {
  const TableChoices chosen{.columns = {.time = "when",
                                        .names = {"team", "who"},
                                        .usage = {"Value #A", "Value #B"},
                                        .units = {unit_named(Resource::cpu, "millicores"),
                                                  unit_named(Resource::memory, "Ki")}},
                            .times = {zone_named("+01:00").value(), "%d/%m/%Y %H:%M"}};
  EXPECT_EQ(readings_in("who,team,when,Value #B,Value #A\nweb,a,02/01/2026 01:00,2,250", chosen),
            "a/web 1767312000000 250 2048;");
  EXPECT_EQ(readings_in("2026-01-01 00:00:00 UTC NAME CPU(cores) MEMORY(bytes)\n"
                        "2026-01-01 00:00:00 UTC web 1m 1Ki",
                        {.header = {"time", "pod", "cpu", "memory"}}),
            "web 1767225600000 1 1024;");
}

TEST(UsageTables, FollowAZoneThroughTheHourThatComesTwice) {
  const TableChoices berlin{.times = {zone_named("Europe/Berlin").value()}};
  EXPECT_EQ(
      readings_in(usual_header + "a,2025-10-26 02:30:00,0,0\na,2025-10-26 02:00:00,0,0\n"
                                 "a,2025-10-26 02:30:00,0,0\nb,Sun Oct 26 02:30:00 CEST 2025,0,0",
                  berlin),
      "a 1761438600000 0 0;a 1761440400000 0 0;a 1761442200000 0 0;b 1761438600000 0 0;");
  EXPECT_THAT(readings_in(usual_header + "a,2025-03-30 02:30:00,0,0", berlin),
              testing::HasSubstr("does not exist in Europe/Berlin"));
  EXPECT_FALSE(zone_named("Europe/Atlantis"));
}

TEST(UsageTables, NameTheLineAndTheCauseOfWhatCannotBeRead) {
  const auto row = [](std::string_view cells) {
    return fmt::format("{}\r\n{}", usual_header, cells);
  };
  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"\n", "it is empty"},
           {"web,1,1,1\n", "line 1: there is no header"},
           {"\nworkload,timestamp,cpu_cores\n", "line 2: none of the columns"},
           {"workload,timestamp,cpu_cores,CPU cores,memory_bytes",
            "could be cpu; choose with --cpu-column"},
           {std::string{"\xff\xfew\0o\0", 6}, "line 1: this is not UTF-8 text"},
           {row("web,1,0,5,100"), "line 3: it has 5 cells and the header has 4"},
           {row("web,1,1"), "line 3: it has 3 cells"},
           {"workload,timestamp,cpu_cores,memory_bytes,restarts\nweb,1,524288000,2",
            "line 2: it has 4 cells and the header has 5"},
           {row(",1,1,1"), "line 3: workload is empty"},
           {row("\"web,1,1,1"), "line 3: a quote is not closed"},
           {row("web,1,\"1,250\",1"), "line 3: cpu_cores: \"1,250\" could be thousands"},
           {row("web,1,1,524.288"), "line 3: memory_bytes: \"524.288\" could be thousands"},
           {row("web,1,1,+524.288"), "\"+524.288\" could be thousands"},
           {row("web,1,\"1\"5,1"), "line 3: text follows a closing quote"},
           {row("workload,timestamp,cpu_cores,disk"), "is memory; name it with --memory-column"},
           {row("web,1,lots,1"), "\"lots\" is not a number"},
           {row("web,1,12%,1"), "is not a number with a known unit"},
           {row("web,1,1,512m"), "write Mi if that is meant"},
           {row("web,1,1,\"1,234 MiB\""), "could be thousands"},
           {"time,pod,cpu,memory\n1,web,250,1Gi", "cpu: \"250\" has no unit; give --cpu-unit"},
           {"time,NAME,CPU(cores),MEMORY(bytes)\n1,web,1m,500", "give --memory-unit"},
           {"time;pod;cpu;memory_mib\n1;web;1m;1.234", "could be thousands"},
           {"time,who,cpu,memory", "choose with --name-columns"},
           {"time,ts,pod,cpu,memory", "choose with --time-column"},
           {"NAME CPU(cores) MEMORY(bytes)\nweb 1m 1Mi", "line 2: it has no time"},
           {"Thu Jan  1 00:00:00 CST 2026\nNAME CPU MEMORY\nweb 1m 1Mi", "give --time-zone"},
           {"workload,pod,time,cpu,mem\nw,a,1,1m,1Mi\nw,b,2,1m,1Mi\nw,a,3,1m,1Mi",
            R"(line 4: the pods "a" and "b" of "w" run side by side)"},
           {row("web,1,-1,1"), "\"-1\" is negative"},
           {row("web,1,1,1e30"), "\"1e30\" is too large"},
           {row("web,2026-01-01 00:00:00,1,1"), "has no time zone"},
           {row("web,01/02/2026,1,1"), "line 3: timestamp: \"01/02/2026\" is not Unix seconds"},
           {row("web,17672256000000,1,1"), "is out of range"},
           {row("web,202601021200,1,1"), "is out of range"},
           {row(std::string(UsageTable::longest_line + 1, 'x')), "line 3: it is longer than"}}) {
    EXPECT_THAT(readings_in(text), testing::HasSubstr(message));
  }
}

}  // namespace
}  // namespace plumb::cli
