// Every scenario fails if a replica makes a request that the table of kinds does not list. These
// add the settings that no other scenario uses.

#include "tests/actors/scenarios/cluster.hpp"

namespace plumb::model {
namespace {

class Rbac : public Cluster {
 protected:
  void run_until_evicted() {
    running({.mode = "Recreate"});
    start();
    ASSERT_TRUE(run_until([&] { return referee.disruptions() > 0; }, 10min));
    run_for(1min);
  }
};

TEST_F(Rbac, WithOneNamespaceEveryRequestIsInTheTable) {
  settings.scope.only_namespace = Name{"shop"};
  running();
  start();
  EXPECT_TRUE(run_until([&] { return !writes_to(kinds::checkpoint).empty(); }, 10min));
}

TEST_F(Rbac, WithAListOfNamespacesEveryRequestIsInTheTable) {
  settings.scope.listed_namespaces = {Name{"shop"}, Name{"blog"}};
  running({.name = "unlisted", .ns = "other"});
  run_until_evicted();
}

TEST_F(Rbac, InADryRunEveryRequestIsInTheTable) {
  settings.is_dry_run = true;
  settings.election.reset();
  settings.webhook.reset();
  settings.updater->checks_webhook = false;
  running();
  const auto& process = start();
  run_for(5min);
  EXPECT_TRUE(has_read_usage(process));
}

TEST_F(Rbac, ARequestThatTheSettingsDoNotCallForIsReported) {
  only_recommend();
  read_history_from({});
  settings.scope.only_namespace = Name{"shop"};
  RbacCheck rbac{settings};
  const kube::ObjectKey web{Name{"shop"}, Name{"web"}};
  for (const auto& request : std::vector<kube::Request>{
           {kube::Method::get, kinds::vpa.path(web)},
           {kube::Method::get, kinds::checkpoint.path(web)},
           {kube::Method::get, kinds::pod.path(Name{"blog"})},
           {kube::Method::put, kinds::lease.path({Name{lease_address.ns}, Name{"other"}})},
           {kube::Method::post, kinds::pod.path(web, "eviction")}})
    rbac.check(Call::parse("plumb-0", request));
  EXPECT_THAT(rbac.unlisted(),
              testing::UnorderedElementsAre("get verticalpodautoscalercheckpoints shop/web",
                                            "list pods blog/", "update leases kube-system/other",
                                            "create pods/eviction shop/web"));
}

}  // namespace
}  // namespace plumb::model
