#include "kube/api/policy_vpa.hpp"
#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

using testing::HasSubstr;

class Policies : public Cluster {
 protected:
  Policies() {
    settings.applies_policies = true;
    store.put(shop, Document::object());
  }

  static Address policy(std::string name = "all") {
    return address_of(kinds::sizing_policy, std::move(name), "");
  }

  static std::string vpa_name(const std::string& workload) {
    return kube::policy_vpa_name({.kind = Name{"Deployment"}, .name = Name{workload}}).str();
  }

  void apply(std::string_view spec = "{}", std::string name = "all") {
    store.put(policy(std::move(name)), {{"spec", Document::parse(spec)}});
  }

  /// `app-0` and so on, without VPAs.
  void add_workloads(int count) {
    run_fleet(count);
    for (const auto& vpa : vpas()) store.erase(vpa->address);
  }

  std::vector<StoredPtr> vpas() const { return store.list(address_of(kinds::vpa)); }

  Document in_vpa(const std::string& pointer, const std::string& workload = "app-0") const {
    const auto vpa = store.find(address_of(kinds::vpa, vpa_name(workload)));
    return vpa ? vpa->document.value(Document::json_pointer{pointer}, Document()) : Document();
  }

  Document in_status(const std::string& pointer, std::string name = "all") const {
    return store.find(policy(std::move(name)))
        ->document.value(Document::json_pointer{"/status" + pointer}, Document());
  }

  /// Of policies' status, and of VPAs apart from their status.
  std::vector<Audited> policy_writes() const {
    return calls([](const Audited& call) {
      return call.is_write() && (call.concerns(kinds::sizing_policy) ||
                                 (call.concerns(kinds::vpa) && call.subresource.empty()));
    });
  }

  const Address shop = address_of(kinds::name_space, "shop", "");
};

TEST_F(Policies, AWorkloadWithAnOomKillGetsItsVpaBeforeTheRest) {
  settings.api = {.requests_per_second = 2, .burst = 30};
  add_workloads(100);
  apply();
  start_warm();
  run_for(5s);
  const auto last = std::ranges::find_if(workloads.pods(), [&](const auto& pod) {
    const auto workload = workload_of(*store.find(address_of(kinds::pod, pod.first)));
    return in_vpa("/spec", workload).is_null();
  });
  ASSERT_NE(last, workloads.pods().end());
  const auto workload = workload_of(*store.find(address_of(kinds::pod, last->first)));
  workloads.oom_kill(last->first);
  EXPECT_TRUE(run_until([&] { return !in_vpa("/spec", workload).is_null(); }, 2s));
  EXPECT_LT(vpas().size(), 50);
}

TEST_F(Policies, EveryChangeReachesTheVpasWithinSecondsAndThenNothingIsWritten) {
  add_workloads(3);
  start_warm();
  apply(R"({"limits": {"cpu": "None"}})");
  run_for(2s);
  EXPECT_THAT(vpas(), SizeIs(3));
  EXPECT_EQ(in_vpa("/spec/updatePolicy/updateMode"), "Off");
  EXPECT_EQ(in_vpa("/metadata/annotations/plumb.vpa~1limits"), "cpu=None");
  EXPECT_EQ(in_status("/covered"), 3);
  EXPECT_EQ(in_status("/conditions/0/status"), "True");

  apply(R"({"updatePolicy": {"updateMode": "Initial"}})");
  run_for(2s);
  EXPECT_EQ(in_vpa("/spec/updatePolicy/updateMode"), "Initial");
  EXPECT_EQ(in_vpa("/metadata/annotations/plumb.vpa~1limits"), nullptr);
  EXPECT_EQ(in_status("/acting"), 3);

  forget_calls();
  server.collections.break_watches();
  store.compact();
  run_for(30min);
  EXPECT_THAT(policy_writes(), IsEmpty());
  EXPECT_THAT(calls(&Audited::is_list),
              testing::Each(testing::Field(&Audited::at, testing::Lt(time.now() - 29min))));

  store.merge(shop, R"({"metadata": {"annotations": {"plumb.vpa/policy": "none"}}})");
  run_for(2s);
  EXPECT_THAT(vpas(), IsEmpty());
  EXPECT_EQ(in_status("/optedOut"), 3);
}

TEST_F(Policies, AFailoverHalfwayThroughEnrolmentWritesEachVpaOnce) {
  constexpr int count = 200;
  add_workloads(count);
  auto& first = start_warm();
  start_warm();
  apply();
  ASSERT_TRUE(run_until([&] { return vpas().size() >= count / 2; }, 1min));
  first.kill();
  run_for(1s);
  ASSERT_LT(vpas().size(), count);
  run_for(1min);
  EXPECT_THAT(vpas(), SizeIs(count));
  EXPECT_THAT(calls([](const Audited& call) {
                return call.is_write() && call.concerns(kinds::vpa) && call.subresource.empty();
              }),
              SizeIs(count));
  EXPECT_EQ(in_status("/covered"), count);
  EXPECT_EQ(in_status("/conditions/0/status"), "True");
}

TEST_F(Policies, AnEditedOrDeletedVpaIsRestoredButKeepsItsPause) {
  add_workloads(2);
  apply();
  start_warm();
  store.merge(address_of(kinds::vpa, vpa_name("app-0")), R"({
    "metadata": {"annotations": {"plumb.vpa/paused": "true"}},
    "spec": {"updatePolicy": {"updateMode": "Recreate", "minReplicas": 1}}})");
  store.erase(address_of(kinds::vpa, vpa_name("app-1")));
  run_for(3s);
  EXPECT_EQ(in_vpa("/spec/updatePolicy"), (Document{{"updateMode", "Off"}}));
  EXPECT_EQ(in_vpa("/metadata/annotations/plumb.vpa~1paused"), "true");
  EXPECT_THAT(vpas(), SizeIs(2));
}

TEST_F(Policies, HistoryCarriesOverToAHandWrittenVpaAndBackAndSurvivesADeletedPolicy) {
  settings.recommender->memory_saver = true;
  auto& web = running();
  store.erase(address_of(kinds::vpa, "web"));
  apply();
  start();
  run_for(10min);
  web.usage = Workload::steady({{10}, mebibytes(10)});
  const auto remembered = target(vpa_name("web"));
  EXPECT_EQ(remembered.cpu, settled_cpu);
  EXPECT_EQ(remembered.memory.value % mebibytes(1).value, 0);

  workloads.create_vpa(web);
  const auto hand_written = store.find(address_of(kinds::vpa, "web"))->document;
  run_for(3s);
  ASSERT_THAT(vpas(), SizeIs(1));
  EXPECT_EQ(vpas().front()->document["spec"], hand_written["spec"]);
  EXPECT_EQ(target("web").cpu, settled_cpu);
  EXPECT_EQ(in_status("/lostToVpas"), 1);

  store.erase(address_of(kinds::vpa, "web"));
  run_for(3s);
  EXPECT_EQ(target(vpa_name("web")), remembered);

  store.erase(policy());
  run_for(2h);
  EXPECT_THAT(vpas(), IsEmpty());
  apply();
  run_for(3s);
  EXPECT_EQ(target(vpa_name("web")), remembered);
}

TEST_F(Policies, AnInvalidPolicyLeavesItsVpasAsTheyAre) {
  add_workloads(2);
  apply(R"({"decreaseWindows": ["22:00-05:00 Europe/Berlin"]})");
  start_warm();
  const auto before = in_vpa("/metadata/annotations");
  apply(R"({"decreaseWindows": ["22:00-05:00 Europe/Berln"], "kinds": ["CronJob"]})");
  run_for(1min);
  EXPECT_THAT(vpas(), SizeIs(2));
  EXPECT_EQ(in_vpa("/metadata/annotations"), before);
  EXPECT_EQ(in_status("/conditions/0/reason"), "Invalid");
  EXPECT_THAT(in_status("/conditions/0/message").dump(), HasSubstr("spec.decreaseWindows"));
}

TEST_F(Policies, ACacheThatIsForbiddenOrMissingRemovesNoVpa) {
  add_workloads(2);
  apply();
  start_warm().kill();
  ASSERT_THAT(vpas(), SizeIs(2));
  for (const auto& [kind, status] : {std::pair{&kinds::sizing_policy, 403},
                                     {&kinds::sizing_policy, 404},
                                     {&kinds::name_space, 403},
                                     {&kinds::name_space, 500}}) {
    refuse([kind = kind](const Call& call) { return call.concerns(*kind); }, refusal(status));
    auto& plumb = start();
    run_for(3min);
    EXPECT_THAT(vpas(), SizeIs(2)) << kind->plural << " " << status;
    plumb.kill();
  }
}

TEST_F(Policies, ACacheThatIsEmptyOrStaleRemovesNoVpa) {
  add_workloads(2);
  apply();
  start_warm().kill();
  bool has_lied = false;
  server.intercept = [&](const Call& call) -> std::optional<kube::Response> {
    if (!call.concerns(kinds::sizing_policy) || !call.is_list() || std::exchange(has_lied, true))
      return std::nullopt;
    return kube::Response{
        .status = 200,
        .body = fmt::format(R"({{"metadata":{{"resourceVersion":"{}"}}}})", store.version())};
  };
  auto& plumb = start();
  run_for(3min);
  ASSERT_TRUE(has_lied);
  EXPECT_THAT(vpas(), SizeIs(2));
  plumb.kill();

  // The namespace seems to have lost its label, because the new policy has not arrived yet.
  store.merge(shop, R"({"metadata": {"labels": {"env": "prod"}}})");
  apply(R"({"namespaceSelector": {"matchLabels": {"env": "prod"}}})");
  start().link().weather.watch_lag[std::string{kinds::sizing_policy.plural}] = 1min;
  run_for(3min);
  forget_calls();
  apply(R"({"namespaceSelector": {"matchLabels": {"env": "live"}}})", "renamed");
  store.merge(shop, R"({"metadata": {"labels": {"env": "live"}}})");
  run_for(3min);
  EXPECT_THAT(calls([](const Audited& call) { return call.method == kube::Method::remove; }),
              IsEmpty());
  EXPECT_EQ(in_vpa("/metadata/labels/plumb.vpa~1policy"), "renamed");
}

TEST_F(Policies, WithoutTheCrdPlumbRunsAsBeforeAndNoticesWhenItArrives) {
  add_workloads(1);
  running();
  refuse([](const Call& call) { return call.concerns(kinds::sizing_policy); }, refusal(404));
  start();
  run_for(10min);
  EXPECT_EQ(target().cpu, settled_cpu);
  server.intercept = {};
  apply();
  run_for(5s);
  EXPECT_EQ(in_vpa("/spec/targetRef/name"), "app-0");
}

TEST_F(Policies, ARefusedVpaShowsInTheStatusAndStopsNoOther) {
  add_workloads(3);
  refuse(
      [](const Call& call) {
        return call.method == kube::Method::post &&
               call.body.find(vpa_name("app-1")) != std::string::npos;
      },
      refusal(422));
  apply();
  start();
  run_for(1h);
  EXPECT_THAT(vpas(), SizeIs(2));
  EXPECT_THAT(in_status("/conditions/0/message").dump(), HasSubstr(vpa_name("app-1")));
  EXPECT_LT(policy_writes().size(), 25);
  server.intercept = {};
  run_for(11min);
  EXPECT_EQ(in_status("/conditions/0/status"), "True");
}

}  // namespace
}  // namespace plumb::model
