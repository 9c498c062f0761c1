#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

class Isolation : public Cluster {
 protected:
  Workload& paused_workload() {
    store.put(address_of(kinds::name_space, "paused", ""),
              Document::parse(R"({"metadata":{"annotations":{"plumb.vpa/paused":"true"}}})"));
    return running({.name = "kept", .mode = "Recreate", .ns = "paused"});
  }

  /// The Lease has a Role of its own.
  void revoke_cluster_roles() {
    refuse([](const Call& call) { return !call.concerns(kinds::lease); }, refusal(403));
    server.collections.break_watches();
  }
};

TEST_F(Isolation, APausedNamespaceStaysPausedThroughALossOfRbac) {
  paused_workload();
  start_warm();
  revoke_cluster_roles();
  run_for(15s);
  server.intercept = nullptr;
  run_for(3min);
  EXPECT_EQ(referee.disruptions(), 0);
}

TEST_F(Isolation, AReplicaThatStartsDuringALossOfRbacWaitsForTheNamespacesToo) {
  paused_workload();
  revoke_cluster_roles();
  auto& process = start();
  run_for(15s);
  server.intercept = nullptr;
  run_for(3min);
  EXPECT_TRUE(process.leads());
  EXPECT_EQ(referee.disruptions(), 0);
}

TEST_F(Isolation, NoPodIsDisruptedWhileAWatchFails) {
  start_warm();
  for (const auto& [kind, status] : {std::pair{&kinds::quota, 403}, {&kinds::node, 500}}) {
    refuse([kind = kind](const Call& call) { return call.concerns(*kind); }, refusal(status));
    server.collections.break_watches();
    const auto& web = running({.name = std::string{kind->plural}, .mode = "Recreate"});
    run_for(5min);
    EXPECT_TRUE(workloads.runs_at(web, web.requests));
    EXPECT_THAT(condition_message(store, web.name, "UpdateHeld"), testing::HasSubstr(web.name));
    server.intercept = nullptr;
    EXPECT_TRUE(run_until([&] { return workloads.runs_at(web, target(web.name)); }, 30s));
  }
}

TEST_F(Isolation, AWatchThatFailsSlowlyIsNotTakenToWork) {
  start_warm();
  server.intercept = [](const Call& call) {
    return call.concerns(kinds::name_space) ? std::optional{refusal(403)} : std::nullopt;
  };
  server.collections.break_watches();
  processes.front().link().weather.reply_delay = 4s;
  paused_workload();
  run_for(10min);
  EXPECT_EQ(referee.disruptions(), 0);
}

TEST_F(Isolation, AWebhooksLeaseFromTheFutureCountsOnlyWhileItChanges) {
  settings.webhook.reset();
  settings.updater->checks_webhook = false;
  const auto renew = [&] {
    store.put(address_of(kinds::lease, settings.webhook_lease.name.str(), "kube-system"),
              {{"spec", {{"renewTime", kube::format_micro_time(time.now() + 24h * 5)}}}});
  };
  renew();
  running({.mode = "Recreate"});
  start();
  run_for(5min);
  EXPECT_EQ(referee.disruptions(), 0);
  renew();
  run_for(15s);
  EXPECT_GT(referee.disruptions(), 0);
}

TEST_F(Isolation, ObjectsThatCannotBeStoredDelayNoOther) {
  only_recommend();
  run_fleet(50);
  const auto is_too_large = [](const Call& call) {
    return call.is_write() && call.address.name.starts_with("app-");
  };
  refuse(is_too_large, refusal(500));
  start();
  run_for(2min);
  for (int round = 0; round < 5; ++round) {
    const auto& web = running({.name = fmt::format("web-{}", round)});
    forget_calls();
    ASSERT_TRUE(run_until([&] { return has_read_usage(processes.front()); }, 1min));
    run_for(1s);
    EXPECT_EQ(target(web.name).cpu, settled_cpu);
    EXPECT_GT(saved(web.name + "-app").samples, 0);
    EXPECT_LT(calls(is_too_large).size(), 60);
  }
  server.intercept = nullptr;
  run_for(10s);
  EXPECT_EQ(target("app-49").cpu, settled_cpu);
}

TEST_F(Isolation, AWriteThatHangsDelaysNoOtherVpasRetry) {
  only_recommend();
  settings.election.reset();
  running({.name = "slow"});
  server.stall = [](const Call& call) {
    return call.is_write() && call.address.name == "slow" ? 1h : 0s;
  };
  start();
  for (int round = 0; round < 5; ++round) {
    run_for(47s);
    const auto name = fmt::format("web-{}", round);
    bool has_failed = false;
    server.intercept = [&](const Call& call) {
      const bool fails = call.subresource == "status" && call.address.name == name &&
                         !std::exchange(has_failed, true);
      return fails ? std::optional{refusal(500)} : std::nullopt;
    };
    workloads.create_vpa({.name = name});
    EXPECT_TRUE(
        run_until([&] { return !condition_message(store, name, "NoPodsMatched").empty(); }, 6s));
    server.intercept = nullptr;
  }
}

TEST_F(Isolation, AnExternalMetricThatHangsCostsOnlyItsOwnNamespace) {
  only_recommend();
  settings.recommender->interval = 15s;
  settings.recommender->external_metrics = {"cpu", "memory"};
  running({.name = "stuck", .replicas = 200, .ns = "noisy"});
  running({.replicas = 20});
  server.stall = [](const Call& call) {
    return call.address.ns == "noisy" && call.is_list() ? 1h : 0s;
  };
  auto& process = start();
  EXPECT_FALSE(run_until([&] { return !process.health().check_alive(); }, 10min));
  const auto asked = calls(
      [](const Call& call) { return call.address.plural == "cpu" && call.address.ns == "shop"; });
  EXPECT_GE(asked.size(), 20 * (10min / 30s));
}

TEST_F(Isolation, ALeaderThatKeepsFailingWaitsLongerEachTime) {
  settings.election.reset();
  auto& process = start();
  process.make_fail("status_writer");
  const auto& failures = process.metrics()(metric::actor_restarts, {{"actor", "term"}});
  run_for(5min);
  EXPECT_THAT(failures.Value(), testing::AllOf(testing::Ge(5), testing::Le(12)));
}

}  // namespace
}  // namespace plumb::model
