#pragma once

#include <set>

#include <gmock/gmock.h>

#include "sizing/inventory/inventory.hpp"
#include "tests/unit/sizing/history_case.hpp"

namespace plumb::sizing {

namespace kinds = kube::kinds;
using objects::new_year;
using objects::shared;

/// From `KIND/NAME`. A kind that is not built in is in the group `example.com`.
inline kube::ObjectRef reference_to(std::string_view text) {
  const auto parts = kube::split(text, "/");
  const auto* const kind = std::ranges::find(kinds::workloads, parts.at(0), &kube::Kind::name);
  const auto group = kind == kinds::workloads.end() ? "example.com" : (*kind)->group;
  return {Name{group}, Name{parts.at(0)}, Name{parts.at(1)}};
}

class Inventories : public testing::Test {
 protected:
  kube::ObjectKey key(std::string_view name) const { return {shop, Name{name}}; }

  /// Each object is younger than the one before.
  kube::Metadata meta(std::string_view name) {
    ++version;
    return {key(name), Name{name}, std::to_string(version), version, new_year + 1s * version};
  }

  template <class T>
  void put(const kube::Kind& kind, T object) {
    inventory.apply(kind, {shared(std::move(object))});
  }

  void remove(const kube::Kind& kind, std::string_view name) {
    inventory.apply(kind, {kube::placeholder(kind, key(name)), true});
  }

  void workload(std::string_view text, std::string_view owner = "", std::int64_t replicas = 2) {
    const auto ref = reference_to(text);
    kube::Workload made{
        .meta = meta(ref.name.view()), .kind = kube::builtin_kind(ref), .wanted_pods = replicas};
    if (!owner.empty()) made.controller = reference_to(owner);
    put(*made.kind, made);
  }

  kube::Pod pod(std::string_view name, std::string_view owner) {
    kube::Pod made{.meta = meta(name),
                   .controller = reference_to(owner),
                   .labels = {{"app", "web"}},
                   .containers = {{.name = app, .spec = objects::requirements("/100Mi")}}};
    put(kinds::pod, made);
    return made;
  }

  void vpa(std::string_view name, std::string_view target,
           kube::UpdateMode mode = kube::UpdateMode::recreate) {
    put(kinds::vpa, kube::Vpa{.meta = meta(name),
                              .spec = {.target = reference_to(target), .stated_mode = mode}});
  }

  kube::Pod deploy() {
    workload("Deployment/web");
    workload("ReplicaSet/web-1", "Deployment/web");
    vpa("web", "Deployment/web");
    auto made = pod("a", "ReplicaSet/web-1");
    inventory.take_changed();
    return made;
  }

  /// `OWNER:PODS>CONTROLLER` for each group.
  std::string groups(std::string_view name) const {
    std::vector<std::string> each;
    const auto view = inventory.view(key(name));
    for (const auto& group : view->groups) {
      each.push_back(
          fmt::format("{}:{}>{}", group.owner.name, group.pods.size(), group.controlled_by));
    }
    return fmt::to_string(fmt::join(each, " "));
  }

  std::string problem(std::string_view name) const {
    return inventory.view(key(name))->problem.str();
  }

  std::string changed() {
    std::set<Name> names;
    for (const auto& [touched, ooms] : inventory.take_changed()) names.insert(touched.name);
    return fmt::format("{}", fmt::join(names, " "));
  }

  std::vector<Oom> ooms_after(kube::Pod& victim, std::optional<kube::OomKill> kill) {
    victim.meta.version = std::to_string(++version);
    victim.containers.edit()[0].oom_kill = kill;
    put(kinds::pod, victim);
    return inventory.take_changed()[key("web")];
  }

  const Name shop{"shop"};
  const Name app{"app"};
  std::int64_t version = 0;
  Inventory inventory{{}, {}};
};

}  // namespace plumb::sizing
