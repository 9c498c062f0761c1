#include "tests/actors/model/workloads.hpp"

namespace plumb::model {

namespace kinds = kube::kinds;

std::string workload_of(const Stored& object) {
  const auto& metadata = object.document["metadata"];
  const auto labels = metadata.find("labels");
  return labels == metadata.end() ? "" : labels->value("app", "");
}

Workloads::Workloads(Timeline& time, Store& store, ApiServer& server)
    : time_(time),
      store_(store),
      nodes_(store),
      pods_(time, store, server, nodes_),
      budgets_(time, store, server, pods_) {
  pods_.on_admitted = std::bind_front(&Workloads::reconcile_soon, this);
  store.listen([this](const Revision& revision) { on_change(*revision.after); });
}

Workload& Workloads::deploy(const Workload& workload) {
  auto& kept = workloads_[workload.name] = workload;
  create_vpa(kept);
  if (kept.kind == &kinds::cron_job) {
    store_.put(address_of(kinds::cron_job, kept.name), Document::object());
    return kept;
  }
  auto* make = make_deployment;
  if (kept.kind == &kinds::stateful_set) make = make_stateful_set;
  if (kept.kind == &kinds::daemon_set) make = make_daemon_set;
  owners_[kept.name] = make({time_, store_, nodes_, pods_}, kept);
  nodes_.add_for(kept);
  publish(kept);
  reconcile(kept);
  return kept;
}

void Workloads::create_vpa(const Workload& workload) {
  Document vpa;
  vpa["spec"]["targetRef"] = reference_to(*workload.kind, workload.name);
  vpa["spec"]["updatePolicy"]["updateMode"] = workload.mode;
  store_.put(address_of(kinds::vpa, workload.name, workload.ns), std::move(vpa));
}

void Workloads::demand(Workload& workload, Size least) {
  workload.least_cpu = least.cpu;
  Document change;
  change["spec"]["resourcePolicy"]["containerPolicies"][0] = {
      {"containerName", "*"},
      {"minAllowed",
       {{"cpu", fmt::format("{}m", least.cpu.value)},
        {"memory", std::to_string(least.memory.value)}}}};
  store_.merge(address_of(kinds::vpa, workload.name, workload.ns), change.dump());
}

void Workloads::publish(const Workload& workload) {
  owner_of(workload).publish();
  budgets_.publish(workload);
}

void Workloads::roll_out(const Workload& workload) {
  owner_of(workload).release();
  delete_replica_sets(workload);
  reconcile(workload);
}

void Workloads::tear_down(const Workload& workload) {
  store_.erase(address_of(kinds::deployment, workload.name, workload.ns));
  delete_replica_sets(workload);
}

void Workloads::run_job(Workload& cron_job, Duration lasting) {
  const auto name = fmt::format("{}-{}", cron_job.name, ++last_job_);
  store_.put(address_of(kinds::job, name), owned_by(kinds::cron_job, cron_job.name, {}));
  pods_.create({.workload = &cron_job, .owner = name}, kinds::job);
  time_.after(lasting, [this, name] { delete_owner(address_of(kinds::job, name)); });
}

void Workloads::delete_owner(const Address& owner) {
  store_.erase(owner);
  pods_.erase_all_of(owner.name);
}

void Workloads::delete_replica_sets(const Workload& workload) {
  for (const auto& set : store_.list(address_of(kinds::replica_set, "", workload.ns))) {
    if (workload_of(*set) == workload.name) delete_owner(set->address);
  }
}

void Workloads::on_change(const Stored& object) {
  const auto found = workloads_.find(workload_of(object));
  if (found == workloads_.end()) return;
  const auto& workload = found->second;
  reconcile_soon(workload);
  // A pod that has become Ready is available later, without a further change.
  if (workload.min_ready > 0s && object.address.plural == kinds::pod.plural)
    time_.after(workload.min_ready, [this, &workload] { reconcile_soon(workload); });
}

void Workloads::reconcile_soon(const Workload& workload) {
  if (workload.kind == &kinds::cron_job || !to_reconcile_.insert(&workload).second) return;
  time_.after(controllers_take, [this, &workload] {
    to_reconcile_.erase(&workload);
    reconcile(workload);
  });
}

void Workloads::reconcile(const Workload& workload) {
  if (!pods_.awaits_admission(workload)) owner_of(workload).reconcile();
  budgets_.reconcile(workload);
}

std::vector<std::string> Workloads::pods_of(const Workload& workload) const {
  std::vector<std::string> names;
  for (const auto* pod : pods_.of(workload)) {
    if (!pod->is_deleting) names.push_back(pod->name);
  }
  return names;
}

int Workloads::available(const Workload& workload) const {
  return static_cast<int>(std::ranges::count_if(pods(), [&](const auto& entry) {
    return entry.second.workload == &workload && entry.second.is_available();
  }));
}

bool Workloads::runs_at(const Workload& workload, const Size& size) const {
  return available(workload) == workload.replicas &&
         std::ranges::all_of(pods_of(workload), [&](const std::string& pod) {
           return pods().at(pod).requests == size;
         });
}

}  // namespace plumb::model
