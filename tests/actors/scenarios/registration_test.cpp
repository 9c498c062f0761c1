#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

class Registration : public Cluster {
 protected:
  Registration() {
    wanted().installation = Name{"kube-system/plumb"};
    wanted().honours_skip_label = true;
  }

  kube::WebhookConfiguration& wanted() { return *settings.webhook->configuration; }

  /// An admission controller in the namespace `vpa`, which registers under the same name.
  Process& start_other() {
    const auto own = settings;
    settings.election.reset();
    settings.recommender.reset();
    settings.updater.reset();
    settings.webhook_lease.ns = Name{"vpa"};
    wanted() = {.name = wanted().name, .address = kube::ObjectKey{Name{"vpa"}, Name{"theirs"}}};
    auto& other = start_warm();
    settings = own;
    return other;
  }

  std::string registered_service() const {
    return store.find(configuration)->document["webhooks"][0]["clientConfig"]["service"]["name"];
  }

  std::vector<Audited> writes_by(const Process& process) const {
    return calls(
        [&](const Audited& call) { return call.is_write() && call.sender == process.name(); });
  }

  static std::string complaint_of(Process& process) {
    const auto ready = process.health().check_ready();
    return ready ? "" : ready.error().message;
  }

  void expect_to_wait_and_take_over(Process& other, Process& plumb) {
    run_for(5min);
    EXPECT_THAT(writes_by(plumb), IsEmpty());
    EXPECT_THAT(complaint_of(plumb), testing::HasSubstr("Stop its updater"));
    EXPECT_TRUE(plumb.health().check_alive());
    other.kill();
    run_for(1min);
    EXPECT_EQ(registered_service(), "plumb");
    EXPECT_TRUE(plumb.leads());
    EXPECT_EQ(complaint_of(plumb), "");
  }

  const Address configuration = address_of(kinds::webhook_configuration, "plumb", "");
  Workload& web = running({.mode = "Recreate"});
};

TEST_F(Registration, NamesTheConfigurationInEveryRequest) {
  start_warm();
  store.erase(configuration);
  run_for(31s);
  EXPECT_EQ(registered_service(), "plumb");
  EXPECT_THAT(calls([](const Audited& call) {
                return call.concerns(kinds::webhook_configuration) && call.address.name.empty();
              }),
              IsEmpty());
}

TEST_F(Registration, WaitsForAnInstallationThatRenewsItsLease) {
  refuse([](const Call& call) { return call.query.contains("dryRun"); }, refusal(403));
  auto& other = start_other();
  expect_to_wait_and_take_over(other, start());
}

TEST_F(Registration, WaitsForAnInstallationWhoseLeaseItMayNotRead) {
  refuse([](const Call& call) { return call.address.ns == "vpa"; }, refusal(403));
  auto& other = start_other();
  expect_to_wait_and_take_over(other, start());
}

TEST_F(Registration, StepsDownForAnInstallationThatTakesItLater) {
  auto& plumb = start_warm();
  auto& other = start_other();
  run_for(30s);
  EXPECT_FALSE(plumb.leads());
  forget_calls();
  expect_to_wait_and_take_over(other, plumb);
}

TEST_F(Registration, IsLeftAloneWhileNothingCanTell) {
  start_other().kill();
  refuse([](const Call& call) { return call.address.ns == "vpa" || call.query.contains("dryRun"); },
         refusal(403));
  auto& plumb = start();
  run_for(5min);
  EXPECT_THAT(complaint_of(plumb), testing::HasSubstr("kubectl delete"));
  store.erase(configuration);
  run_for(15s);
  EXPECT_EQ(registered_service(), "plumb");
}

TEST_F(Registration, OfAnotherPlumbIsLeftAlone) {
  const auto own = settings;
  settings.election.reset();
  settings.recommender.reset();
  settings.updater.reset();
  wanted().installation = Name{"kube-system/other"};
  wanted().address = kube::ObjectKey{Name{"kube-system"}, Name{"theirs"}};
  auto& other = start_warm();
  settings = own;
  expect_to_wait_and_take_over(other, start());
}

TEST_F(Registration, PassesToANewReplicaAtOnceEvenFromAReleaseWithoutTheAnnotation) {
  for (const auto* installation : {"", "kube-system/plumb", "kube-system/plumb"}) {
    const auto service = fmt::format("service-{}", processes.size());
    wanted().installation = Name{installation};
    wanted().address = kube::ObjectKey{Name{"kube-system"}, Name{service}};
    EXPECT_TRUE(start_warm().serves_webhook());
    EXPECT_EQ(registered_service(), service);
  }
}

TEST_F(Registration, ThatRbacForbidsStopsNoOtherRole) {
  refuse([](const Call& call) { return call.concerns(kinds::webhook_configuration); },
         refusal(403));
  EXPECT_TRUE(start_warm().leads());
}

TEST_F(Registration, ACertificateThatExpiresAsksForOneRestart) {
  only_recommend();
  settings.webhook.emplace();
  settings.election.reset();
  const Duration until_expiry = Timeline::origin + 24h * 365 - time.now();
  auto& replica = start_warm({.clock_skew = until_expiry - 10s});
  EXPECT_TRUE(replica.health().check_alive());
  run_for(15s);
  EXPECT_FALSE(replica.health().check_alive());
  replica.kill();
  auto& restarted = start_warm({.clock_skew = until_expiry});
  EXPECT_TRUE(restarted.health().check_alive());
  EXPECT_THAT(complaint_of(restarted), testing::HasSubstr("certificate expired"));
}

}  // namespace
}  // namespace plumb::model
