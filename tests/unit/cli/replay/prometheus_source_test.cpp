#include <gmock/gmock.h>
#include <nlohmann/json.hpp>

#include "tests/unit/cli/replay/run_replay.hpp"
#include "tests/unit/client/wire.hpp"

namespace plumb::cli {
namespace {

/// What `replay` complains of, if the server redirects it to an empty answer with these members.
std::string complaints_about_answer(std::string_view members) {
  const loopback::ScriptedServer server{[members](loopback::Wire& client) {
    client.send(client.read_head().starts_with("GET /moved ")
                    ? fmt::format("HTTP/1.0 200 OK\r\n\r\n"
                                  R"({{"status":"success","data":{{"result":[]}},{}}})",
                                  members)
                    : "HTTP/1.0 307 Moved\r\nLocation: /moved\r\n\r\n");
  }};
  std::string complaints;
  run_replay({"--prometheus-address", server.url()}, Exit::failure, complaints);
  return complaints;
}

TEST(ReplayFromPrometheus, FollowsRedirectsAndRefusesAPartialAnswer) {
  using testing::HasSubstr;
  EXPECT_THAT(complaints_about_answer(R"("warnings":["a store is down"])"),
              HasSubstr(R"(the answer is partial: "a store is down")"));
  EXPECT_THAT(complaints_about_answer(R"("isPartial":true)"), HasSubstr("the answer is partial"));
  EXPECT_THAT(complaints_about_answer(R"("warnings":["PromQL info: no counter"])"),
              testing::AllOf(HasSubstr("no counter"), HasSubstr("has no series")));
}

/// A Prometheus with three samples for each of four pods. Each uses half a core and 1 GB.
class ReplayWithStateMetrics : public testing::Test {
 protected:
  using Document = nlohmann::json;

  static Document series(std::string_view pod, std::string_view value) {
    return {{"metric", {{"namespace", "shop"}, {"pod", pod}, {"container", "app"}}},
            {"values", {{300, value}, {600, value}, {900, value}}}};
  }

  static Document owner(const std::string& label, std::string_view child, std::string_view kind,
                        std::string_view name) {
    return {{"namespace", "shop"}, {label, child}, {"owner_kind", kind}, {"owner_name", name}};
  }

  static Document usage(std::string_view value) {
    auto all = Document::array();
    for (const auto* const pod : {"web-1-a", "web-2-b", "backup-9-c", "etcd"})
      all.push_back(series(pod, value));
    return all;
  }

  std::string answer_to(const std::string& head) const {
    const auto asks = [&](std::string_view text) { return head.find(text) != std::string::npos; };
    Document data = Document::array();
    if (asks("/labels")) data = {"namespace", "pod", "container"};
    for (const auto& [metric, found] : owners) {
      if (asks(metric)) data = found;
    }
    if (asks("resource_requests")) {
      if (refuses_requests) return "HTTP/1.0 403 Forbidden\r\n\r\n";
      data = {{"result", asks("cpu") ? cpu_requests : memory_requests}};
    } else if (asks("query_range")) {
      data = {{"result", usage(asks("cpu") ? "0.5" : "1e9")}};
    }
    return "HTTP/1.0 200 OK\r\n\r\n" + Document{{"status", "success"}, {"data", data}}.dump();
  }

  std::string run(std::vector<std::string> words, Exit expected = Exit::success) {
    const loopback::ScriptedServer server{
        [this](loopback::Wire& client) { client.send(answer_to(client.read_head())); }};
    words.insert(words.begin(),
                 {"--prometheus-address", server.url(), "--history-length=1h", "--warm-up=0s"});
    return run_replay(std::move(words), expected, complaints);
  }

  Document cpu_requests = Document::array({series("web-1-a", "2"), series("etcd", "0")});
  Document memory_requests = Document::array({series("web-1-a", "2e9"), series("web-2-b", "5e8")});
  bool refuses_requests = false;
  std::map<std::string, Document> owners{
      {"kube_pod_owner",
       {owner("pod", "web-1-a", "ReplicaSet", "web-1"),
        owner("pod", "web-2-b", "ReplicaSet", "web-2"),
        owner("pod", "backup-9-c", "Job", "backup-9"), owner("pod", "etcd", "Node", "one")}},
      {"kube_replicaset_owner",
       {owner("replicaset", "web-1", "Deployment", "web"),
        owner("replicaset", "web-2", "Deployment", "web")}},
      {"kube_job_owner", Document::array({owner("job_name", "backup-9", "CronJob", "backup")})}};
  std::string complaints;
};

TEST_F(ReplayWithStateMetrics, ScoresTheActualRequestsInEveryFormat) {
  using testing::HasSubstr;
  EXPECT_EQ(Document::parse(run({"-ojson"}))["actual"], Document::parse(R"({
    "cpuReserved": 4, "memoryReserved": 1, "cpuShortfallPercent": 0, "overrunDaysPercent": 50,
    "resizesPerWeek": 0, "fleetCpuReserved": 4, "fleetMemoryReserved": 1.25,
    "fleetCpuShortfallPercent": 0, "overrunSamplesPercent": 50, "workloads": 2, "scoredSamples": 4,
    "cpuWorkloads": 1, "cpuSamples": 2, "memoryWorkloads": 2, "memorySamples": 4})"));
  EXPECT_EQ(complaints, "");
  const auto covers = HasSubstr(
      "The actual requests cover only 2 samples of 1 workload for CPU, and 4 samples of 2 "
      "workloads for memory. The estimators cover 8 samples of 4 workloads");
  EXPECT_THAT(
      run({}),
      testing::AllOf(covers, testing::ContainsRegex(
                                 "histogram +adaptive +ratio +actual\nCPU reserved .* 4.000x\n")));
  EXPECT_THAT(
      run({"-ohtml"}),
      testing::AllOf(covers, HasSubstr(R"(<th class="key actual">actual</th><td>4.000x</td>)"),
                     HasSubstr(R"(<path class="request actual" d="M1 38H3"/>)")));
  EXPECT_THAT(
      run({"-ocsv"}),
      testing::AllOf(HasSubstr("adaptive_memory_bytes,actual_cpu_cores,actual_memory_bytes\n"),
                     HasSubstr("\nshop/web-1-a/app,300,0.500,1000000000,0,,,,,2.000,2000000000\n"),
                     HasSubstr("\nshop/web-2-b/app,300,0.500,1000000000,0,,,,,,500000000\n")));

  cpu_requests.clear();
  EXPECT_EQ(Document::parse(run({"-ojson"}))["actual"].at("cpuReserved"), nullptr);
  EXPECT_THAT(run({}), testing::ContainsRegex("\nCPU reserved[^\n]* -\n"));
}

TEST_F(ReplayWithStateMetrics, SaysWhyThereAreNoActualRequests) {
  const auto without = run({"--cpu-query=cpu"});
  EXPECT_THAT(without, testing::Not(testing::HasSubstr("actual")));
  EXPECT_EQ(complaints, "");
  cpu_requests.clear();
  memory_requests = Document::array({series("other", "1e9")});
  EXPECT_EQ(run({}), without);
  EXPECT_THAT(complaints, testing::HasSubstr("matches a scored sample"));
  memory_requests.clear();
  EXPECT_EQ(run({}), without);
  EXPECT_EQ(complaints,
            "plumb: the actual requests are not scored: Prometheus has no series of "
            "kube_pod_container_resource_requests from kube-state-metrics\n");
  refuses_requests = true;
  EXPECT_EQ(run({}), without);
  EXPECT_THAT(complaints, testing::HasSubstr("HTTP 403"));
}

TEST_F(ReplayWithStateMetrics, GroupsPodsByTheirOwners) {
  using testing::HasSubstr;
  EXPECT_THAT(run({"--by=workload", "-ocsv"}),
              testing::AllOf(HasSubstr("\nshop/CronJob/backup/app,300,"),
                             HasSubstr("\nshop/Pod/etcd/app,300,"),
                             HasSubstr(",web-1-a\nshop/Deployment/web/app,300,")));
  EXPECT_EQ(complaints,
            "plumb: kube_pod_owner names no workload for 1 pod, such as shop/etcd; each such pod "
            "is a workload of its own\n");
  const auto scores = Document::parse(run({"--by=workload", "-ojson"}));
  EXPECT_EQ(scores["histogram"]["workloads"], 3);
  EXPECT_EQ(scores["histogram"]["scoredSamples"], 8);
  EXPECT_EQ(scores["actual"]["overrunDaysPercent"], 100);
  EXPECT_EQ(scores["actual"]["resizesPerWeek"], 0);

  owners.erase("kube_replicaset_owner");
  EXPECT_THAT(run({"--by=workload", "-ocsv"}), HasSubstr("\nshop/ReplicaSet/web-2/app,"));
  EXPECT_THAT(complaints, HasSubstr("no series of kube_replicaset_owner"));
  owners.clear();
  run({"--by=workload"}, Exit::failure);
  EXPECT_THAT(complaints, HasSubstr("--by=workload needs the metric kube_pod_owner"));
}

}  // namespace
}  // namespace plumb::cli
