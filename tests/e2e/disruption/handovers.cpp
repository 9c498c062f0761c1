#include <csignal>

#include "tests/e2e/disruption/disruption.hpp"
#include "tests/e2e/disruption/steps.hpp"

namespace plumb::e2e {
namespace {

void handovers_bring_no_fresh_burst(Scenario& it) {
  constexpr double default_rate = 0.5;
  constexpr double default_burst = 10;
  it.stage().replicas.clear();
  forget_vpas(it);
  std::vector<Workload> fleet;
  for (int index = 0; index < 12; ++index) {
    fleet.push_back({.name = fmt::format("web-{}", index), .replicas = 6});
    it.create(kinds::deployment, workload_object(fleet.back()));
  }
  for (const auto& web : fleet) it.await_requests(web, Sizes{}.requests);

  const auto await_eviction_by = [&](const Replica& replica) {
    wait_until("the leader evicts a pod", [&] {
      return std::ranges::count(it.evictions(), replica.credential(), &AuditEntry::credential) > 0;
    });
  };
  const auto* leader = &start_afresh(it, {});
  for (const auto& web : fleet) advise_growth(it, web);
  await_eviction_by(*leader);
  for (int handover = 0; handover < 5; ++handover) {
    const auto& next = it.start({});
    wait_until("the next replica is ready", [&] { return next.get("/readyz").ok(); });
    it.cluster().webhook_service.redirect(next.webhook_port().number());
    leader->process().signal(SIGTERM);
    leader = &next;
    await_eviction_by(next);
  }

  const auto evictions = disruptions_in(it);
  const auto seconds = to_seconds(evictions.back().received - evictions.front().received);
  // The first eviction may have been slower on its way than the last.
  const auto allowed = default_burst + default_rate * seconds + 1;
  fmt::print("Over five handovers: {} evictions in {:.1f} s\n", evictions.size(), seconds);
  expect(static_cast<double>(evictions.size()) <= allowed, "the limit allows {:.0f}", allowed);
}

}  // namespace

void add_handover_cases(Suite& suite) {
  // It ends the suite's own replica.
  suite.add_alone("FiveHandoversBringNoFreshBurst", handovers_bring_no_fresh_burst);
}

}  // namespace plumb::e2e
