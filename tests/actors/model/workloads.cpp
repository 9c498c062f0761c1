#include "tests/actors/model/workloads.hpp"

#include "kube/api/object.hpp"

namespace plumb::model {
namespace {

namespace kinds = kube::kinds;

constexpr Duration controllers_take = 50ms;
constexpr Duration shutdown_takes = 2s;
constexpr Duration metric_resolution = 15s;

std::string resource_list(const Size& size) {
  return fmt::format(R"({{"cpu":"{}m","memory":"{}"}})", size.cpu.value, size.memory.value);
}

std::string reference_to(const kube::Kind& kind, std::string_view name) {
  return fmt::format(R"("apiVersion":"{}","kind":"{}","name":"{}")", kind.api_version(), kind.name,
                     name);
}

Document owned_by(const kube::Kind& kind, std::string_view name, Document object) {
  object["metadata"]["ownerReferences"] =
      Document::parse(fmt::format(R"([{{{},"controller":true}}])", reference_to(kind, name)));
  return object;
}

Document controller_for(const Workload& workload) {
  return Document::parse(
      fmt::format(R"({{"spec":{{"replicas":{},"selector":{{"matchLabels":{{"app":"{}"}}}}}}}})",
                  workload.replicas, workload.name));
}

Size requests_in(const Stored& pod) {
  const auto decoded = kube::parse_as<kube::PodPtr>(kinds::pod, pod.text).value();
  const auto& requests = decoded->containers.front().spec.requests;
  return {kube::amount_in(requests, Resource::cpu), kube::amount_in(requests, Resource::memory)};
}

Document unschedulable(Document pod, Time now) {
  pod["spec"].erase("nodeName");
  pod["status"]["conditions"][0] = {{"type", "PodScheduled"},
                                    {"status", "False"},
                                    {"reason", "Unschedulable"},
                                    {"lastTransitionTime", kube::format_time(now)}};
  return pod;
}

void apply_requests(Document& status, const Size& requests) {
  status["containerStatuses"][0]["resources"]["requests"] =
      Document::parse(resource_list(requests));
}

}  // namespace

Workloads::Workloads(Timeline& time, Store& store, ApiServer& server)
    : time_(time), store_(store), server_(server) {
  server.usage = [this] { return list_usage(); };
  store.listen([this](const Revision& revision) {
    const bool is_change = revision.before && !revision.is_deletion;
    if (is_change && revision.after->address.plural == kinds::pod.plural) on_pod_changed(revision);
  });
}

Workload& Workloads::deploy(const Workload& workload) {
  auto& kept = workloads_.emplace_back(workload);
  create_vpa(kept);
  if (kept.is_cron_job) {
    store_.put(address_of(kinds::cron_job, kept.name), Document::object());
  } else {
    roll_out(kept);
  }
  return kept;
}

void Workloads::create_vpa(const Workload& workload) {
  const auto target =
      reference_to(workload.is_cron_job ? kinds::cron_job : kinds::deployment, workload.name);
  store_.put(address_of(kinds::vpa, workload.name, workload.ns),
             Document::parse(fmt::format(
                 R"({{"spec":{{"targetRef":{{{}}},"updatePolicy":{{"updateMode":"{}"}}}}}})",
                 target, workload.mode)));
}

void Workloads::create_deployment(const Workload& workload) {
  store_.put(address_of(kinds::deployment, workload.name, workload.ns), controller_for(workload));
}

void Workloads::roll_out(Workload& workload) {
  const auto name = fmt::format("{}-{}", workload.name, ++last_suffix_);
  create_deployment(workload);
  delete_owner(address_of(kinds::replica_set, std::exchange(replica_sets_[workload.name], name),
                          workload.ns));
  store_.put(address_of(kinds::replica_set, name, workload.ns),
             owned_by(kinds::deployment, workload.name, controller_for(workload)));
  for (int replica = 0; replica < workload.replicas; ++replica) {
    create_pod({&workload, name, replica});
  }
}

void Workloads::tear_down(const Workload& workload) {
  store_.erase(address_of(kinds::deployment, workload.name, workload.ns));
  delete_owner(
      address_of(kinds::replica_set, std::exchange(replica_sets_[workload.name], ""), workload.ns));
}

void Workloads::run_job(Workload& cron_job, Duration lasting) {
  const auto name = fmt::format("{}-{}", cron_job.name, ++last_suffix_);
  store_.put(address_of(kinds::job, name), owned_by(kinds::cron_job, cron_job.name, {}));
  create_pod({&cron_job, name});
  time_.after(lasting, [this, name] { delete_owner(address_of(kinds::job, name)); });
}

void Workloads::delete_owner(const Address& owner) {
  if (owner.name.empty()) return;
  store_.erase(owner);
  std::vector<std::string> owned;
  for (const auto& [pod_name, pod] : pods_) {
    if (pod.owner == owner.name) owned.push_back(pod_name);
  }
  for (const auto& pod : owned) delete_pod(pod);
}

void Workloads::create_pod(const Pod& pod) {
  const auto& workload = *pod.workload;
  const auto& owner_kind = workload.is_cron_job ? kinds::job : kinds::replica_set;
  const auto address =
      address_of(kinds::pod, fmt::format("{}-{}", pod.owner, ++last_suffix_), workload.ns);
  const auto asked =
      owned_by(owner_kind, pod.owner,
               Document::parse(fmt::format(
                   R"({{"metadata":{{"labels":{{"app":"{}"}}}},"spec":{{"nodeName":"node",)"
                   R"("containers":[{{"name":"app","resources":{{"requests":{}}}}}]}}}})",
                   workload.name, resource_list(workload.requests))));
  const auto owner = address_of(owner_kind, pod.owner, workload.ns);
  server_.admit(kinds::pod, address, asked, [=, this](Document admitted) {
    if (!store_.find(owner)) return;
    if (pod.workload->resets_requests) admitted["spec"] = asked["spec"];
    auto& created = pods_[address.name] = pod;
    created.requests = requests_in({.text = admitted.dump()});
    if (created.requests.cpu > pod.workload->most_cpu_scheduled.value_or(created.requests.cpu)) {
      created.is_unschedulable = true;
      store_.put(address, unschedulable(std::move(admitted), time_.now()));
      return;
    }
    store_.put(address, std::move(admitted));
    const auto name = address.name;
    time_.after(pod.workload->start_time / 2, [this, name] { start_pod(name); });
    time_.after(pod.workload->start_time, [this, name] { make_ready(name); });
  });
}

void Workloads::start_pod(const std::string& name) {
  edit_status(name, [&](Document& status) {
    status = Document::parse(fmt::format(
        R"({{"phase":"Running","startTime":"{}","containerStatuses":[{{"name":"app"}}]}})",
        kube::format_time(time_.now())));
    apply_requests(status, pods_.at(name).requests);
  });
}

void Workloads::make_ready(const std::string& name) {
  edit_status(name, [&](Document& status) {
    status["conditions"] = Document::parse(
        fmt::format(R"([{{"type":"Ready","status":"True","lastTransitionTime":"{}"}}])",
                    kube::format_time(time_.now())));
    pods_.at(name).is_ready = true;
  });
}

void Workloads::delete_pod(const std::string& name) {
  if (const auto gone = pods_.extract(name))
    store_.erase(address_of(kinds::pod, name, gone.mapped().workload->ns));
}

void Workloads::oom_kill(const std::string& pod) {
  edit_status(pod, [&](Document& status) {
    status["containerStatuses"][0]["lastState"] = Document::parse(fmt::format(
        R"({{"terminated":{{"reason":"OOMKilled","startedAt":"{}","finishedAt":"{}"}}}})",
        kube::format_time(time_.now() - 5s), kube::format_time(time_.now())));
  });
}

void Workloads::edit_status(const std::string& pod, const std::function<void(Document&)>& edit) {
  if (!pods_.contains(pod)) return;
  const auto stored = store_.find(address_of(kinds::pod, pod, pods_.at(pod).workload->ns));
  if (!stored) return;
  auto document = stored->document;
  edit(document["status"]);
  store_.put(stored->address, std::move(document));
}

void Workloads::on_pod_changed(const Revision& revision) {
  const auto name = revision.after->address.name;
  auto& pod = pods_.at(name);
  const auto& document = revision.after->document;
  if (document["metadata"].contains("deletionTimestamp") && !std::exchange(pod.is_deleting, true)) {
    const Pod replacement{.workload = pod.workload,
                          .owner = pod.owner,
                          .replica = pod.replica,
                          .was_disrupted = true};
    time_.after(controllers_take, [this, replacement] { create_pod(replacement); });
    time_.after(shutdown_takes, [this, name] { delete_pod(name); });
  }
  if (document["spec"] == revision.before->document["spec"]) return;
  pod.requests = requests_in(*revision.after);
  pod.is_resizing = pod.was_disrupted = true;
  time_.after(pod.workload->start_time, [this, name] {
    edit_status(name, [&](Document& status) {
      apply_requests(status, pods_.at(name).requests);
      pods_.at(name).is_resizing = false;
    });
  });
}

std::string Workloads::list_usage() const {
  const auto scraped = time_.elapsed() / metric_resolution * metric_resolution;
  const auto timestamp = kube::format_time(Timeline::origin + scraped);
  std::vector<std::string> items;
  for (const auto& [name, pod] : pods_) {
    if (!pod.is_ready) continue;
    items.push_back(fmt::format(R"({{"metadata":{{"namespace":"{}","name":"{}"}},"timestamp":"{}",)"
                                R"("containers":[{{"name":"app","usage":{}}}]}})",
                                pod.workload->ns, name, timestamp,
                                resource_list(pod.workload->usage(pod.replica, scraped))));
  }
  return fmt::format(R"({{"items":[{}]}})", fmt::join(items, ","));
}

std::vector<std::string> Workloads::pods_of(const Workload& workload) const {
  std::vector<std::string> names;
  for (const auto& [name, pod] : pods_) {
    if (pod.workload == &workload && !pod.is_deleting) names.push_back(name);
  }
  return names;
}

int Workloads::available(const Workload& workload) const {
  return static_cast<int>(std::ranges::count_if(pods_, [&](const auto& entry) {
    return entry.second.workload == &workload && entry.second.is_available();
  }));
}

bool Workloads::runs_at(const Workload& workload, const Size& size) const {
  return available(workload) == workload.replicas &&
         std::ranges::all_of(pods_of(workload), [&](const std::string& pod) {
           return pods_.at(pod).requests == size;
         });
}

}  // namespace plumb::model
