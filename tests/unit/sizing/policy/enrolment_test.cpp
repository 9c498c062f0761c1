#include "sizing/policy/enrolment.hpp"

#include "kube/base/valid_names.hpp"
#include "kube/base/yaml.hpp"
#include "tests/unit/sizing/inventory_case.hpp"

namespace plumb::sizing {
namespace {

class Enrolments : public Inventories {
 protected:
  Enrolments() { add(kinds::name_space, "{metadata: {name: shop, labels: {env: prod}}}"); }

  void add(const kube::Kind& kind, const std::string& yaml) {
    auto object = nlohmann::json::parse(objects::must(kube::yaml_to_json(yaml)));
    object["metadata"]["resourceVersion"] = std::to_string(++version);
    inventory.apply(kind, {objects::must(kube::parse_object(kind, object.dump()))});
  }

  void policy(std::string_view name, std::string_view spec = "") {
    add(kinds::sizing_policy, fmt::format("{{metadata: {{name: {}}}, spec: {{{}}}}}", name, spec));
  }

  void web_with(std::string_view metadata) {
    add(kinds::deployment,
        fmt::format("{{metadata: {{namespace: shop, name: web, uid: u, {}}}}}", metadata));
  }

  std::vector<Enrolment> enrolled(std::string_view own_namespace = "plumb") const {
    return enrol(inventory.workloads_in(shop), {inventory.policies(), {}, Name{own_namespace}});
  }

  /// The policy of the one workload. Empty if it is not covered.
  std::string winner() const {
    const auto all = enrolled();
    return all.empty() || !all.front().wanted ? "" : all.front().wanted->policy->name().str();
  }

  std::set<Name> acting() const {
    std::set<Name> names;
    for (const auto& one : enrolled()) {
      if (one.wanted->spec().changes_pods()) names.insert(one.wanted->key().name);
    }
    return names;
  }
};

TEST_F(Enrolments, TheHighestPriorityWinsWholeAndThenTheName) {
  web_with("labels: {tier: front}");
  policy("b", "hpa: Yield");
  policy("a", "priority: -1");
  EXPECT_EQ(winner(), "b");
  policy("a");
  EXPECT_EQ(winner(), "a");
  EXPECT_FALSE(enrolled().front().wanted->annotations.find("plumb.vpa/hpa"));
  policy("c", "priority: 9, workloadSelector: {matchLabels: {tier: back}}");
  policy("d", "priority: 9, namespaceSelector: {matchLabels: {env: dev}}");
  policy("e", "priority: 9, kinds: [StatefulSet]");
  EXPECT_EQ(winner(), "a");
  policy("f", "priority: 1, namespaceSelector: {matchLabels: {env: prod}}");
  EXPECT_EQ(winner(), "f");
}

TEST_F(Enrolments, OnlyASelectorReachesPlumbsOwnNamespace) {
  web_with("");
  policy("all");
  EXPECT_THAT(enrolled("shop"), testing::IsEmpty());
  policy("all", "namespaceSelector: {}");
  EXPECT_THAT(enrolled("shop"), testing::SizeIs(1));
}

TEST_F(Enrolments, AWorkloadOverridesThePolicyOrOptsOut) {
  policy("all", "hpa: Yield, limits: {cpu: None, memory: 1x}");
  web_with("annotations: {plumb.vpa/hpa: Ignore}");
  const auto annotations = enrolled().front().wanted->annotations;
  EXPECT_EQ(annotations.find("plumb.vpa/hpa"), "Ignore");
  EXPECT_EQ(annotations.find("plumb.vpa/limits"), "cpu=None,memory=1x");
  for (const auto* place : {"annotations", "labels"}) {
    web_with(fmt::format("{}: {{plumb.vpa/policy: none}}", place));
    EXPECT_EQ(enrolled().front().coverage, Coverage::opted_out);
  }
}

TEST_F(Enrolments, AVpaOnTheWorkloadOrOnItsOwnerWins) {
  policy("all", "kinds: [Deployment, ReplicaSet]");
  workload("Deployment/web", "Database/main");
  workload("ReplicaSet/web-1", "Deployment/web");
  ASSERT_THAT(enrolled(), testing::SizeIs(1));
  EXPECT_EQ(winner(), "all");
  for (const auto* target : {"Deployment/web", "Database/main"}) {
    vpa("mine", target, kube::UpdateMode::off);
    EXPECT_EQ(enrolled().front().coverage, Coverage::hand_written) << target;
    EXPECT_EQ(enrolled().front().edit, VpaEdit::none);
  }
}

TEST_F(Enrolments, AWorkloadThatIsAdoptedLosesItsVpa) {
  policy("all", "kinds: [ReplicaSet]");
  workload("ReplicaSet/web-1");
  add(kinds::vpa, kube::encode_policy_vpa(enrolled().front().wanted.value()));
  EXPECT_EQ(enrolled().front().edit, VpaEdit::none);
  workload("ReplicaSet/web-1", "Deployment/web");
  EXPECT_EQ(enrolled().front().edit, VpaEdit::remove);
}

TEST_F(Enrolments, AWorkloadWaitsUntilItsCustomOwnerHasBeenRead) {
  policy("all");
  vpa("mine", "Cluster/main");
  workload("Deployment/web", "Database/main");
  EXPECT_THAT(enrolled(), testing::IsEmpty());
  inventory.set_reading({shop, reference_to("Database/main")}, {});
  EXPECT_EQ(winner(), "all");
}

TEST_F(Enrolments, AVpaWithTheNameButWithoutTheLabelIsNeverChanged) {
  policy("all");
  workload("Deployment/web");
  vpa(kube::policy_vpa_name(reference_to("Deployment/web")).view(), "Deployment/other");
  EXPECT_EQ(enrolled().front().edit, VpaEdit::none);
}

TEST_F(Enrolments, RaisingThePercentOnlyAddsWorkloads) {
  for (int index = 0; index < 1000; ++index) workload(fmt::format("Deployment/app-{}", index));
  std::set<Name> before;
  for (const int percent : {0, 10, 50, 100}) {
    policy("all", fmt::format("percent: {}, updatePolicy: {{updateMode: Recreate}}", percent));
    const auto now = acting();
    EXPECT_NEAR(static_cast<double>(now.size()), percent * 10, percent % 100 == 0 ? 0 : 50);
    EXPECT_TRUE(std::ranges::includes(now, before));
    before = now;
  }
}

TEST(PolicyVpaNames, DifferByKindAndLeaveRoomForACheckpointsName) {
  const auto name_for = [](const std::string& workload) {
    return kube::policy_vpa_name(reference_to(workload)).str();
  };
  EXPECT_THAT(name_for("Deployment/web"),
              testing::MatchesRegex("plumb-deployment-web-[0-9a-f]{8}"));
  std::set<std::string> names;
  for (const std::string kind : {"Deployment/", "StatefulSet/"}) {
    for (std::size_t dot = 150; dot < 252; ++dot) {
      auto longest = std::string(253, 'n');
      longest[dot] = '.';
      const auto name = name_for(kind + longest);
      EXPECT_TRUE(kube::is_object_name(name + "-" + std::string(63, 'c')));
      EXPECT_THAT(name, testing::Not(testing::HasSubstr(".-")));
      EXPECT_TRUE(names.insert(name).second);
    }
  }
}

}  // namespace
}  // namespace plumb::sizing
