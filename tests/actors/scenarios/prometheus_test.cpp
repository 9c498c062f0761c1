#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

/// The workload is idle now. Prometheus has eight days in which it used 2 cores.
class HistoryFromPrometheus : public Cluster {
 protected:
  HistoryFromPrometheus() {
    only_recommend();
    settings.election.reset();
    read_history_from({.resolution = 1min, .pod_labels = kube::PodLabelsQuery{}});
    web = &running(
        {.requests = {{100}, mebibytes(500)}, .usage = Workload::steady({{1}, mebibytes(1)})});
    server.intercept = [this](const Call& call) -> std::optional<kube::Response> {
      if (!call.address.plural.starts_with("query")) return std::nullopt;
      return answer(Call::parse("", {.path = "/api?" + call.body}));
    };
  }

  kube::Response answer(const Call& form) {
    if (failure != 0) {
      ++failures;
      return refusal(failure);
    }
    if (!form.query.contains("step")) {
      return matrix(R"("pod_label_app":"web")", fmt::format(R"([{},"1"])", form.parameter("time")));
    }
    const auto first = form.number("start");
    const auto last = form.number("end");
    const auto step = form.number("step");
    if ((last - first) / step > 11'000) return refusal(400);
    const bool is_cpu = form.parameter("query").find("rate(") != std::string::npos;
    const bool is_partial = is_cpu && partial_answers-- > 0;
    std::vector<std::string> points;
    for (auto at = first; at <= last; at += step) {
      if (is_partial && at != first && at != last) continue;
      points.push_back(fmt::format(R"([{},"{}"])", at, is_cpu ? 2 : 1'000'000'000));
      cpu_points += is_cpu && !is_partial ? 1 : 0;
    }
    return matrix(R"("name":"app")", fmt::to_string(fmt::join(points, ",")),
                  is_partial ? R"("a store is down")" : "");
  }

  static kube::Response matrix(std::string_view label, std::string_view points,
                               std::string_view warnings = "") {
    return {.status = 200,
            .body = fmt::format(
                R"({{"status":"success","data":{{"result":[{{"metric":{{"namespace":"{0}",)"
                R"("kubernetes_namespace":"{0}","pod_name":"gone","kubernetes_pod_name":"gone",)"
                R"({1}}},"values":[{2}]}}]}},"warnings":[{3}]}})",
                address_of(kinds::vpa, "web").ns, label, points, warnings)};
  }

  const Workload* web = nullptr;
  int partial_answers = 0;
  int cpu_points = 0;
  /// Unless 0, the status of every answer.
  int failure = 0;
  int failures = 0;
};

class Seeding : public HistoryFromPrometheus {
 protected:
  Seeding() {
    settings.recommender->rules.saves_history = true;
    failure = 503;
  }

  std::string import_problem() const {
    const auto vpa = store.find(address_of(kinds::vpa, "web"))->document;
    for (const auto& one : vpa.value("/status/conditions"_json_pointer, Document::array())) {
      if (one["type"] == "HistoryNotImported") return one["message"];
    }
    return "";
  }

  bool lacks_import() const { return !import_problem().empty(); }

  /// The kill is saved at once, with the few live samples.
  Process& kill_a_container_during_the_import() {
    auto& replica = start();
    run_for(3min);
    const auto before = target().memory;
    workloads.oom_kill(workloads.pods_of(*web).front());
    run_for(5s);
    EXPECT_GT(target().memory, before);
    EXPECT_TRUE(lacks_import());
    return replica;
  }

  void expect_seed_to_arrive() {
    failure = 0;
    run_for(5min);
    EXPECT_GT(target().cpu, Amount{2000});
    EXPECT_FALSE(lacks_import());
  }
};

TEST_F(HistoryFromPrometheus, MayHaveMorePointsThanOneRangeCan) {
  start();
  run_for(5s);
  EXPECT_EQ(cpu_points, 8 * 1440 + 1);
  EXPECT_GT(target().cpu, Amount{2000});
}

TEST_F(HistoryFromPrometheus, IsAskedForAgainWhileItIsPartial) {
  // One slice, of which the partial answers have the two ends.
  settings.recommender->prometheus->history_length = 23h;
  partial_answers = 3;
  start();
  run_for(1h);
  EXPECT_EQ(cpu_points, 23 * 60 + 1);
  EXPECT_GT(target().cpu, Amount{2000});
}

TEST_F(HistoryFromPrometheus, ThatStaysPartialHoldsRecommendationsForTenMinutes) {
  auto& first = start();
  run_for(5s);
  first.kill();
  const auto before = target();
  partial_answers = 1'000'000;
  start();
  run_for(9min);
  EXPECT_EQ(target().cpu, before.cpu);
  run_for(3min);
  const int asked = partial_answers;
  run_for(10min);
  EXPECT_EQ(partial_answers, asked) << "it should have given up";
}

TEST_F(Seeding, NeitherDelaysAnOomKillNorIsLostByIt) {
  kill_a_container_during_the_import();
  expect_seed_to_arrive();
}

TEST_F(Seeding, IsFinishedByTheNextLeaderAfterAnOomKill) {
  kill_a_container_during_the_import().kill();
  start();
  expect_seed_to_arrive();
}

TEST_F(Seeding, DoesNotQuoteARefusalOfItsCredentials) {
  refuse([](const Call& call) { return call.address.plural.starts_with("query"); },
         {.status = 401, .body = "invalid token s3cret"});
  start();
  run_for(5s);
  EXPECT_THAT(import_problem(), testing::AllOf(testing::HasSubstr("HTTP 401"),
                                               testing::Not(testing::HasSubstr("s3cret"))));
}

TEST_F(Seeding, GivesUpOnAGatewayThatTimesOut) {
  failure = 504;
  start();
  run_for(15min);
  EXPECT_TRUE(lacks_import());
  const int asked = failures;
  run_for(1h);
  EXPECT_EQ(failures, asked);
}

}  // namespace
}  // namespace plumb::model
