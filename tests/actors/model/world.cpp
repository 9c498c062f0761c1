#include "tests/actors/model/world.hpp"

#include <cstdlib>

namespace plumb::model {
namespace {

Settings all_roles() {
  Settings settings;
  settings.election = ElectionSettings{{Name{lease_address.ns}, Name{lease_address.name}}};
  settings.recommender.emplace().rules = {.history = {.young_pods_only_raise = true},
                                          .oom_floor_lasts = 24h * 8,
                                          .caps_to_nodes = true};
  settings.recommender->checkpoints.orphans_kept_for = 24h;
  settings.decreases = {.min_history = 0s, .trial_duration = 0s};
  settings.updater.emplace().checks_webhook = true;
  settings.updater->resizes_need_webhook_lease = false;
  settings.updater->rules.minimum_holds_all_resizes = false;
  settings.webhook.emplace().configuration = kube::WebhookConfiguration{
      .name = Name{"plumb"}, .address = kube::ObjectKey{Name{"kube-system"}, Name{"plumb"}}};
  return settings;
}

}  // namespace

World::World(std::uint64_t seed)
    : settings(all_roles()),
      time(seed),
      referee(time, store, server, workloads, settings),
      // NOLINTNEXTLINE(concurrency-mt-unsafe): nothing sets the environment.
      is_tracing_(std::getenv("PLUMB_TRACE") != nullptr) {
  log::set_verbosity(is_tracing_ ? 2 : -1);
  server.webhook = std::bind_front(&World::review, this);
  if (!is_tracing_) return;
  server.on_audit = [this](const Audited& call) {
    trace(fmt::format("{} {} {}/{} {}: {}", call.sender,
                      call.is_watch() ? "WATCH" : name_of(call.method), call.address.plural,
                      call.address.name, call.subresource, call.status));
  };
}

Process& World::start(const Machine& machine) {
  auto own = settings;
  own.host_name = fmt::format("plumb-{}", processes.size());
  if (own.election) own.election->identity = own.host_name;
  return processes.emplace_back(time, server, std::move(own), machine);
}

void World::run_for(Duration span) {
  const auto end = time.now() + span;
  while (time.step(end)) {
  }
}

bool World::run_until(const std::function<bool()>& condition, Duration limit) {
  const auto end = time.now() + limit;
  while (!condition()) {
    if (!time.step(end)) return false;
  }
  return true;
}

Process* World::leader() {
  const auto holder = lease_holder(store);
  const auto found = std::ranges::find(processes, holder, &Process::name);
  return found != processes.end() && found->leads() ? &*found : nullptr;
}

std::vector<Audited> World::calls(const Filter& filter) const {
  std::vector<Audited> found;
  std::ranges::copy_if(server.audit, std::back_inserter(found), filter);
  return found;
}

std::vector<std::string> World::violations() const {
  auto all = referee.violations();
  for (const auto& process : processes) {
    if (process.has_failed()) all.push_back(process.name() + " lost an actor that it needs");
    for (const auto& request : process.rbac().unlisted())
      all.push_back(fmt::format("the table of kinds does not let {} {}", process.name(), request));
  }
  return all;
}

void World::trace(std::string_view what) const {
  if (is_tracing_) fmt::print(stderr, "{:9.3f} {}\n", to_seconds(time.elapsed()), what);
}

void World::review(const std::string& review, const ApiServer::OnVerdict& answer) {
  std::vector<Process*> endpoints;
  for (auto& process : processes) {
    if (process.serves_webhook()) endpoints.push_back(&process);
  }
  if (!endpoints.empty()) endpoints[time.below(endpoints.size())]->review(review, answer);
}

}  // namespace plumb::model
