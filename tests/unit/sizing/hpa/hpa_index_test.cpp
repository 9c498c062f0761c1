#include "tests/unit/sizing/inventory_case.hpp"

namespace plumb::sizing {
namespace {

class HpasInInventory : public Inventories {
 protected:
  void hpa(std::string_view name, std::string_view target, std::int32_t most = 9) {
    put(kinds::hpa, kube::Hpa{meta(name), {reference_to(target), 1, most}});
  }

  /// One that scales other pods too has a `?`.
  std::string hpas_of(std::string_view vpa_name) const {
    std::vector<std::string> each;
    const auto view = inventory.view(key(vpa_name));
    for (const auto& [found, scales_same_pods] : view->hpas)
      each.push_back(found->meta.key.name.str() + (scales_same_pods ? "" : "?"));
    return fmt::to_string(fmt::join(each, " "));
  }
};

TEST_F(HpasInInventory, AreFoundOnTheTargetAboveItAndBelowIt) {
  deploy();
  workload("Deployment/web", "Site/shop");
  changed();
  for (const auto& [name, target] : {std::pair{"own", "Deployment/web"},
                                     {"above", "Site/shop"},
                                     {"below", "ReplicaSet/web-1"}}) {
    hpa(name, target);
    EXPECT_EQ(changed(), "web") << name;
  }
  hpa("other", "Deployment/other");
  EXPECT_EQ(changed(), "");
  EXPECT_EQ(hpas_of("web"), "above below own");
  EXPECT_EQ(inventory.admission_for(shop, reference_to("ReplicaSet/web-1")).view.hpas.size(), 3);

  workload("StatefulSet/cache", "Site/shop");
  pod("b", "StatefulSet/cache");
  remove(kinds::hpa, "below");
  EXPECT_EQ(hpas_of("web"), "above? own");
}

TEST_F(HpasInInventory, RefreshAViewOnlyWhenTheirSpecChanges) {
  deploy();
  hpa("own", "Deployment/web");
  changed();
  hpa("own", "Deployment/web");
  EXPECT_EQ(changed(), "");
  hpa("own", "Deployment/web", 10);
  EXPECT_EQ(changed(), "web");
}

TEST_F(HpasInInventory, MakeACustomTargetsOwnerWorthReading) {
  vpa("birds", "Flock/birds");
  pod("a", "Flock/birds");
  const OwnerKey target{shop, reference_to("Flock/birds")};
  EXPECT_EQ(inventory.need_of(target), OwnerNeed::scale);
  hpa("above", "Aviary/all");
  EXPECT_EQ(inventory.need_of(target), OwnerNeed::scale_and_controller);
  inventory.set_reading(target, {.controller = reference_to("Aviary/all")});
  EXPECT_EQ(hpas_of("birds"), "above");
}

}  // namespace
}  // namespace plumb::sizing
