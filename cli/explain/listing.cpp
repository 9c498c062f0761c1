#include "cli/explain/listing.hpp"

#include <nlohmann/json.hpp>

#include "cli/common/resource_output.hpp"
#include "cli/common/table.hpp"
#include "cli/common/vpa_lookup.hpp"
#include "config/kind_table.hpp"

namespace plumb::cli::explain {
namespace {

std::vector<std::string> states_of(const sizing::VpaView& view, Time now) {
  std::vector<std::string> states;
  if (view.pin_at(now)) states.emplace_back("Pinned");
  if (view.pause_at(now)) states.emplace_back("Paused");
  if (const auto* const held = sizing::find_condition(view.vpa->status, "UpdateHeld");
      held && std::ranges::count(states, held->reason.view()) == 0) {
    states.push_back(held->reason.str());
  }
  return states;
}

void say_where_vpas_are(Cluster& cluster, Console& console) {
  const auto all = list_vpas(cluster.api, {}).value_or(std::vector<kube::Vpa>{});
  console.complain(fmt::format("the namespace {} has no VPA{}", cluster.ns,
                               all.empty() ? "" : "; there are some in " + namespaces_of(all)));
}

}  // namespace

Result<> print_listing(Cluster& cluster, Console& console, bool is_json, Time now) {
  SnapshotRequest request{.ns = cluster.ns, .flags = {.gates = {true, true, true}}};
  for (const auto& one : snapshot_kinds()) {
    if (one.kind != &kube::kinds::vpa && one.kind != &kube::kinds::name_space)
      request.skipped.push_back(one.kind);
  }
  const auto snapshot = take_snapshot(cluster.api, console, request);
  if (!snapshot) return fail(snapshot.error());
  if (const auto* const gap = snapshot->gap_in(kube::kinds::vpa)) return fail("{}", gap->problem);
  auto keys = snapshot->inventory.vpa_keys();
  std::ranges::sort(keys);

  Table table{{{"NAME"}, {"TARGET"}, {"MODE"}, {"STATE"}}};
  auto entries = nlohmann::ordered_json::array();
  for (const auto& key : keys) {
    const auto view = snapshot->inventory.view(key);
    const auto& spec = view->vpa->spec;
    const auto target = spec.target ? fmt::format("{}", *spec.target) : "";
    const auto states = states_of(*view, now);
    table.add({key.name,
               target,
               name_of(spec.mode()),
               {fmt::to_string(fmt::join(states, ", ")), Style::warning}});
    entries.push_back({{"name", key.name.view()},
                       {"target", text_or_null(target)},
                       {"mode", name_of(spec.mode())},
                       {"states", states}});
  }
  if (is_json) {
    console.json({{"namespace", cluster.ns.view()}, {"vpas", std::move(entries)}});
  } else if (keys.empty()) {
    say_where_vpas_are(cluster, console);
  } else {
    table.print(console);
  }
  return {};
}

}  // namespace plumb::cli::explain
