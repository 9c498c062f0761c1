#include "cli/replay/replay_command.hpp"

#include <filesystem>

#include <gmock/gmock.h>
#include <nlohmann/json.hpp>
#include <unistd.h>
#include <zlib.h>

#include "cli/replay/plot_data.hpp"
#include "tests/unit/cli/replay/run_replay.hpp"
#include "tests/unit/client/files.hpp"

namespace plumb::cli {
namespace {

class ReplayCommand : public testing::Test {
 protected:
  void TearDown() override { std::filesystem::remove(path); }

  /// Four days, in which each workload's usage has an hour's peak every seven.
  static std::string trace(const std::vector<std::string>& workloads, bool by_time = false) {
    constexpr std::size_t samples = 192;
    std::string text = "workload,timestamp,cpu_cores,memory_bytes\n";
    for (std::size_t row = 0; row < samples * workloads.size(); ++row) {
      const auto workload = by_time ? row % workloads.size() : row / samples;
      const auto step = by_time ? row / workloads.size() : row % samples;
      const auto size = (workload + 1) * (step % 14 < 2 ? 2 + step / 60 : 1);
      text += fmt::format("{},{},{}00m,{}Gi\n", workloads[workload], 1767225600 + step * 1800, size,
                          size);
    }
    return text;
  }

  void write(std::string_view text, bool gzipped = false) const {
    auto* const file = gzopen(path.c_str(), gzipped ? "wb" : "wbT");
    gzfwrite(text.data(), 1, text.size(), file);
    gzclose(file);
  }

  std::string run(std::vector<std::string> words, Exit expected = Exit::success) {
    return run_replay(std::move(words), expected, complaints);
  }

  nlohmann::json scores(std::vector<std::string> words) {
    words.emplace_back("-ojson");
    return nlohmann::json::parse(run(std::move(words)));
  }

  std::string path = fmt::format("{}plumb-replay-{}.csv", testing::TempDir(), getpid());
  std::string complaints;
};

TEST_F(ReplayCommand, ScoresAlikeWhetherSortedOrInterleavedOrGzipped) {
  write(trace({"a", "b"}));
  const auto sorted = scores({path});
  EXPECT_EQ(sorted["adaptive"]["scoredSamples"], 192);
  EXPECT_THAT(run({path}), testing::ContainsRegex("SCORE +histogram +adaptive +ratio"));
  write(trace({"a", "b"}, true), true);
  EXPECT_EQ(scores({path}), sorted);

  std::filesystem::resize_file(path, std::filesystem::file_size(path) - 20);
  run({path}, Exit::failure);
  EXPECT_THAT(complaints, testing::HasSubstr("cut short"));
}

TEST_F(ReplayCommand, TakesTheControllersFlagsAndSaysWhichDoNothing) {
  write(trace({"a"}));
  const auto usual = scores({path})["histogram"];
  const auto wider = scores({path, "--estimator=histogram", "--recommendation-margin-fraction=1",
                             "--oom-bump-up-ratio=2"});
  EXPECT_EQ(complaints, "plumb: --oom-bump-up-ratio has no effect on a replay\n");
  EXPECT_EQ(wider.size(), 1);
  EXPECT_GT(wider["histogram"]["memoryReserved"], usual["memoryReserved"]);
  EXPECT_LT(scores({path, "--pod-update-threshold=100"})["histogram"]["resizesPerWeek"],
            usual["resizesPerWeek"]);
}

TEST_F(ReplayCommand, PrintsRequestsFromWhichTheScoresFollow) {
  write(trace({"a"}));
  const auto table = run({path, "-ocsv"});
  const auto rows = kube::split(kube::trim(table), "\n");
  ASSERT_EQ(rows.size(), 193);
  EXPECT_EQ(rows[1], "a,1767225600,0.200,2147483648,0,,,,");
  double used = 0;
  double requested = 0;
  for (const auto row : rows) {
    const auto cells = kube::split(row, ",");
    if (cells[4] != "1") continue;
    used += std::stod(std::string{cells[3]});
    requested += std::stod(std::string{cells[8]});
  }
  const auto original = scores({path});
  EXPECT_NEAR(original["adaptive"]["memoryReserved"].get<double>(), requested / used, 1e-9);
  write(table);
  EXPECT_EQ(scores({path}), original);
}

TEST_F(ReplayCommand, KeepsNamesAsTextInPagesAndTables) {
  write(trace({"<script>&", R"("=1+1,""x""")"}));
  const auto page = run({path, "-ohtml"});
  EXPECT_THAT(page, testing::HasSubstr("<h2>&#60;script&#62;&#38;</h2>"));
  EXPECT_EQ(kube::split(page, "class=\"request adaptive\"").size(), 5);
  EXPECT_THAT(run({path, "-ocsv"}), testing::HasSubstr("\n\"'=1+1,\"\"x\"\"\",1767225600,"));
}

TEST_F(ReplayCommand, GuardsAFormulaAfterASemicolonAsAReportDoes) {
  write(trace({"a;=1+1"}));
  EXPECT_THAT(run({path, "-ocsv"}), testing::HasSubstr("\n\"a;'=1+1\",1767225600,"));
}

TEST_F(ReplayCommand, JoinsAFileOfCpuWithOneOfMemory) {
  const loopback::Folder folder;
  const auto joined = [&](const std::string& cpu, const std::string& memory,
                          Exit expected = Exit::success) {
    return run(
        {"-ocsv", "--cpu-unit=cores", "--time-zone=UTC", "--cpu-file=" + folder.write("c", cpu),
         "--memory-file=" + folder.write("m", memory)},
        expected);
  };
  std::string for_excel = "\xff\xfe";
  for (const char c : std::string_view{"Time\tdb\tweb\r\n2026-01-01 00:00:00\t1 GiB\t500 MiB"})
    for_excel += {c, '\0'};
  const std::string panel = "\"Time\",\"web\",\"db\"\n2026-01-01 00:00:00,0.250,\n";
  for (const auto& cpu : {panel, std::string{"Series;Time;Value\nweb;1767225600000;0.25"}}) {
    EXPECT_THAT(joined(cpu, for_excel),
                testing::EndsWith("\nweb,1767225600,0.250,524288000,0,,,,\n"));
    EXPECT_EQ(complaints, "plumb: left out 1 sample without both CPU and memory\n");
  }

  const auto series = [](std::string_view metric, std::string_view value) {
    return fmt::format(R"([{{"metric": {{{}"pod": "web"}}, "values": [[1767225600, "{}"]]}}])",
                       metric, value);
  };
  const auto answer = R"({"status": "success", "data": {"result": )" +
                      series(R"("__name__": "container_memory_working_set_bytes", )", "4096") +
                      "}}";
  EXPECT_THAT(joined(series("", "0.5"), answer),
              testing::HasSubstr(R"("{pod=""web""}",1767225600,0.500,4096,)"));

  for (const auto& [cpu, message] : std::vector<std::pair<std::string, std::string>>{
           {panel, "no name and time in common"},
           {"Time,web,web\n1,1,2", "two series are named \"web\""},
           {series(R"("__name__": "container_cpu_usage_seconds_total", )", "9"), "is a counter"}}) {
    joined(cpu, answer, Exit::failure);
    EXPECT_THAT(complaints, testing::HasSubstr(message));
  }
  run({"--cpu-file=a"}, Exit::bad_usage);
  run({"--prometheus-address=http://localhost:1", "--cpu-unit=cores"}, Exit::bad_usage);
}

TEST_F(ReplayCommand, SaysWhyThereIsNothingToScore) {
  for (const auto& [rows, message] : std::vector<std::pair<std::string, std::string>>{
           {"", "has a header and no samples"},
           {"a,60,1,1\na,60,1,1\na,120,1,1", "no workload has data after the warm-up of 2d"},
           {"a,60,1,1\na,60,2,1", "line 3: \"a\" has two different samples"},
           {"a,60,1,1\nb,0,1,1\na,0,1,1", "line 4: \"a\" goes back in time"}}) {
    write("workload,timestamp,cpu_cores,memory_bytes\n" + rows);
    EXPECT_EQ(run({path}, Exit::failure), "");
    EXPECT_THAT(complaints, testing::HasSubstr(message));
  }
  run({path + ".absent"}, Exit::failure);
  EXPECT_THAT(complaints, testing::HasSubstr("No such file"));
  run({}, Exit::bad_usage);
  run({path, "--history-length=2d"}, Exit::bad_usage);
  run({path, "--estimator=best"}, Exit::bad_usage);
}

TEST_F(ReplayCommand, SaysThatTheWaitsNeedTheRulesForDecreases) {
  write(trace({"a"}));
  EXPECT_EQ(scores({path, "--min-history=1h", "--trial-duration=1h"}), scores({path, "--by=pod"}));
  run({path, "--min-history=1h", "--trial-duration=1h"});
  EXPECT_EQ(complaints,
            "plumb: --min-history has no effect on a replay without --decrease-rules\n"
            "plumb: --trial-duration has no effect on a replay without --decrease-rules\n");

  std::string shrinking = "workload,timestamp,cpu_cores,memory_bytes\n";
  for (int hour = 0; hour < 96; ++hour)
    shrinking += fmt::format("a,{},{},1Gi\n", 1767225600 + hour * 3600, hour == 0 ? "4" : "1");
  write(shrinking);
  const auto resizes = [&](const std::string& history, const std::string& trial) {
    return scores({path, "--decrease-rules", "--min-history=" + history,
                   "--trial-duration=" + trial})["histogram"]["resizesPerWeek"];
  };
  EXPECT_EQ(resizes("1h", "1h"), 0);
  EXPECT_EQ(resizes("60h", "1h"), 3.5);
  EXPECT_EQ(resizes("1h", "50h"), 3.5);
  EXPECT_EQ(complaints, "");
}

TEST_F(ReplayCommand, GroupsThePodsOfAFileByWorkload) {
  const std::string rows = "web,a,60,1,1Gi\nweb,b,60,1,1Gi\nweb,a,120,1,1Gi\nweb,b,120,1,1Gi\n";
  const std::string header = "workload,pod,timestamp,cpu_cores,memory_bytes\n";
  write(header + rows);
  run({path}, Exit::failure);
  EXPECT_THAT(complaints, testing::HasSubstr("give --by=workload"));
  const auto grouped = scores({path, "--by=workload", "--warm-up=0s"});
  EXPECT_EQ(grouped["histogram"]["workloads"], 1);
  EXPECT_EQ(grouped["histogram"]["scoredSamples"], 2);
  EXPECT_THAT(run({path, "--by=workload", "--warm-up=0s", "-ohtml"}),
              testing::HasSubstr("<h2>web</h2>"));
  const auto table = run({path, "--by=workload", "-ocsv"});
  EXPECT_THAT(table,
              testing::HasSubstr("adaptive_memory_bytes,pod\nweb,60,1.000,1073741824,0,,,,,a\n"));
  write(table);
  EXPECT_EQ(scores({path, "--by=workload", "--warm-up=0s"}), grouped);
  write("team,pod,timestamp,cpu_cores,memory_bytes\n" + rows);
  EXPECT_EQ(scores({path, "--by=workload", "--warm-up=0s", "--name-columns=team"}), grouped);

  for (const auto& [text, message] : std::vector<std::pair<std::string, std::string>>{
           {"pod,timestamp,cpu_cores,memory_bytes\na,60,1,1", "--by=workload needs a column"},
           {trace({"a"}), "--by=workload needs a column"},
           {header + "web,,60,1,1", "line 2: pod is empty"},
           {header + rows + "web,a,120,2,1Gi", R"(two different samples of the pod "a")"},
           {header + rows + "web,c,60,1,1Gi", R"(line 6: "web" goes back in time)"}}) {
    write(text);
    run({path, "--by=workload"}, Exit::failure);
    EXPECT_THAT(complaints, testing::HasSubstr(message));
  }
  run({path, "--by=node"}, Exit::bad_usage);
  run({"--by=workload", "--cpu-file=a", "--memory-file=b"}, Exit::bad_usage);
  EXPECT_THAT(complaints, testing::HasSubstr("cannot go with --cpu-file"));
  run({"--by=workload", "--prometheus-address=http://localhost:1", "--cpu-query=up"},
      Exit::bad_usage);
  EXPECT_THAT(complaints, testing::HasSubstr("does not apply to your own query"));
}

TEST(Plots, KeepEveryPeakInABoundedNumberOfColumns) {
  PlotData data{"web", Time{}};
  for (std::int64_t minute = 1; minute <= 20'000; ++minute) {
    data.add({Time{minute * 1min}, {{minute == 777 ? 9000 : 1}, {}}}, {});
  }
  ASSERT_LE(data.columns().size(), PlotData::most_columns);
  const auto place = static_cast<std::size_t>(777min / data.column_width());
  EXPECT_EQ(data.columns()[place].totals.cpu.peak, 9000);
}

TEST(Plots, AreNoCoarserForAGapAfterTheFirstReading) {
  PlotData data{"web", Time{}};
  for (Duration age = 24h; age < 30h; age += 5min) data.add({Time{age}, {{1}, {}}}, {});
  EXPECT_EQ(data.column_width(), 5min);
  EXPECT_EQ(std::ranges::count(data.columns(), 1, &PlotData::Column::readings), 72);
}

#ifdef PLUMB_TRACES
/// Upstream's scores were worked out apart from this program. The adaptive estimator's are those
/// in docs/internals/adaptive-estimator.md.
TEST_F(ReplayCommand, GivesThePublishedScoresOnRealTraces) {
  using Row = std::array<double, 5>;
  const auto expect = [](const nlohmann::json& actual, const Row& row) {
    for (std::size_t at = 0;
         const auto* const key : {"cpuReserved", "memoryReserved", "cpuShortfallPercent",
                                  "overrunDaysPercent", "resizesPerWeek"}) {
      EXPECT_NEAR(actual[key].get<double>() / row[at++], 1, 0.01) << key;
    }
  };
  const auto smooth = scores({PLUMB_TRACES "/google-2011.csv.gz"});
  expect(smooth["histogram"], {1.404, 1.394, 0.234, 2.81, 3.38});
  expect(smooth["adaptive"], {1.370, 1.349, 0.162, 1.28, 2.36});
  const auto spiky = scores({PLUMB_TRACES "/bitbrains-2013-07.csv.gz"});
  expect(spiky["histogram"], {1.339, 2.979, 8.72, 7.08, 5.13});
  expect(spiky["adaptive"], {1.283, 2.844, 6.78, 6.16, 4.40});
}
#endif

}  // namespace
}  // namespace plumb::cli
