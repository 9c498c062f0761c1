#include "config/kind_table.hpp"

#include <set>

#include <gmock/gmock.h>

#include "sizing/inventory/inventory.hpp"
#include "tests/unit/results.hpp"

namespace plumb {
namespace {

Settings with_every_role() {
  Settings settings;
  settings.election.emplace().lease = {Name{"vpa"}, Name{"plumb"}};
  settings.recommender.emplace();
  settings.updater.emplace().rules.nodes_on_demand = sizing::NodesOnDemand::detect;
  settings.webhook.emplace();
  settings.applies_policies = true;
  return settings;
}

TEST(KindTable, EveryWatchedKindHasADecoderAndEveryDecoderHasAWatch) {
  std::set<std::size_t> types;
  for (const auto& watch : watches_for(with_every_role()))
    types.insert(kube::placeholder(*watch.source.kind, {}).index());
  EXPECT_THAT(types, testing::SizeIs(std::variant_size_v<kube::Object>));
  EXPECT_THROW(kube::placeholder(kube::kinds::pod_metrics, {}), std::logic_error);
}

TEST(KindTable, TheCommandsListOnlyKindsThatTheControllerWatches) {
  std::set<const kube::Kind*> watched;
  for (const auto& watch : watches_for(with_every_role())) watched.insert(watch.source.kind);
  for (const auto& listed : snapshot_kinds())
    EXPECT_TRUE(watched.contains(listed.kind)) << listed.kind->name;
}

TEST(KindTable, TheInventoryKeepsEachListedKindUntilARelistShowsItDeleted) {
  const auto watches = watches_for(with_every_role());
  for (const auto& watch : watches) {
    if (watch.source.watch_only) continue;
    const auto& kind = *watch.source.kind;
    SCOPED_TRACE(kind.name);
    const auto object = results::must(kube::parse_object(
        kind, fmt::format(R"({{"metadata": {{"namespace": "{}", "name": "it"}}}})",
                          kind.is_namespaced ? "shop" : "")));
    sizing::Inventory inventory{{}, {}};
    inventory.apply(kind, {object});
    for (const auto& other : watches) {
      EXPECT_EQ(inventory.missing_from(*other.source.kind, {}).size(), &other == &watch ? 1U : 0U)
          << other.source.kind->name;
    }
    EXPECT_TRUE(inventory.missing_from(kind, std::array{kube::metadata_of(object).key}).empty());
    inventory.apply(kind, {object, true});
    EXPECT_TRUE(inventory.missing_from(kind, {}).empty());
  }
}

TEST(KindTable, OneNamespaceNarrowsEveryWatchThatCanBeNarrowed) {
  auto settings = with_every_role();
  settings.scope.only_namespace = Name{"shop"};
  std::vector<std::string> others;
  for (const auto& watch : watches_for(settings)) {
    const auto& source = watch.source;
    if (source.ns != "shop" || !source.field_selector.empty())
      others.push_back(fmt::format("{}?{}", source.kind->path(source.ns), source.field_selector));
  }
  EXPECT_THAT(
      others,
      testing::UnorderedElementsAre(
          "/api/v1/nodes?", "/apis/plumb.vpa/v1alpha1/sizingpolicies?",
          "/api/v1/namespaces?metadata.name=shop", "/api/v1/namespaces?metadata.name=kube-system",
          "/api/v1/namespaces/shop/events?reason=Evicted",
          "/api/v1/namespaces/kube-system/configmaps?metadata.name=cluster-autoscaler-status",
          "/apis/coordination.k8s.io/v1/namespaces/vpa/leases?metadata.name=plumb"));
}

}  // namespace
}  // namespace plumb
