#include "tests/actors/model/pods.hpp"

#include "kube/api/object.hpp"

namespace plumb::model {
namespace {

constexpr Duration shutdown_takes = 2s;
/// From a resize until the container is stopped for it.
constexpr Duration restart_begins_after = 500ms;
constexpr Duration metric_resolution = 15s;

std::string resource_list(const Size& size) {
  return fmt::format(R"({{"cpu":"{}m","memory":"{}"}})", size.cpu.value, size.memory.value);
}

void read_size(Pod& pod, const std::string& text) {
  const auto decoded = kube::parse_as<kube::PodPtr>(kube::kinds::pod, text).value();
  const auto& spec = decoded->containers.front().spec;
  for (const auto resource : all_resources) {
    pod.requests[resource] = kube::amount_in(spec.requests, resource);
    pod.limits[resource] = kube::amount_in(spec.limits, resource);
  }
}

Address address_of_pod(const Pod& pod) {
  return address_of(kube::kinds::pod, pod.name, pod.workload->ns);
}

Document spec_of(const Pod& pod) {
  auto spec = Nodes::placement_of(*pod.workload, pod.replica);
  auto& container = spec["containers"][0];
  container["name"] = "app";
  container["resources"] = resources_of(pod.workload->requests, pod.workload->limits);
  if (pod.workload->reads_memory_limit)
    container["env"][0]["valueFrom"]["resourceFieldRef"]["resource"] = "limits.memory";
  if (!pod.workload->restarts_on_resize) return spec;
  for (const auto resource : all_resources) {
    container["resizePolicy"].push_back(
        {{"resourceName", name_of(resource)}, {"restartPolicy", "RestartContainer"}});
  }
  return spec;
}

Document condition(std::string_view type, bool holds, Time since) {
  return {{"type", type},
          {"status", holds ? "True" : "False"},
          {"lastTransitionTime", kube::format_time(since)}};
}

void apply_size(Document& status, const Pod& pod) {
  status["containerStatuses"][0]["resources"] = resources_of(pod.requests, pod.limits);
}

}  // namespace

Pods::Pods(Timeline& time, Store& store, ApiServer& server, const Nodes& nodes)
    : time_(time), store_(store), server_(server), nodes_(nodes) {
  server.usage = [this] { return list_usage(); };
  store.listen([this](const Revision& revision) {
    if (!revision.before || revision.is_deletion) return;
    const auto& plural = revision.after->address.plural;
    if (plural == kube::kinds::pod.plural) on_pod_changed(revision);
    if (plural == kube::kinds::node.plural)
      time_.after(controllers_take, [this] { schedule_waiting_pods(); });
  });
}

void Pods::create(Pod pod, const kube::Kind& owner_kind, const Document& labels) {
  const auto& workload = *pod.workload;
  auto asked = owned_by(owner_kind, pod.owner, labelled(workload));
  asked["metadata"]["generateName"] = pod.owner + "-";
  if (pod.name.empty()) {
    pod.name = fmt::format("{}-{}", pod.owner, ++last_number_);
  } else {
    asked["metadata"]["name"] = pod.name;
  }
  asked["metadata"]["labels"].update(labels);
  asked["spec"] = spec_of(pod);
  const auto owner = address_of(owner_kind, pod.owner, workload.ns);
  admitting_.insert(&workload);
  server_.admit(kube::kinds::pod, address_of_pod(pod), asked, [=, this](Document admitted) {
    admitting_.erase(admitting_.find(pod.workload));
    if (pod.workload->resets_requests) admitted["spec"] = asked["spec"];
    if (store_.find(owner)) store_new(pod, std::move(admitted));
    on_admitted(*pod.workload);
  });
}

void Pods::store_new(Pod pod, Document admitted) {
  read_size(pod, admitted.dump());
  pod.created = pod.readiness_changed = pod.trouble_began = time_.now();
  pod.was_disrupted = evicted_.erase({pod.owner, pod.replica}) > 0;
  pod.run = ++last_number_;
  const auto node = nodes_.find_for(*pod.workload, pod.replica);
  pod.is_unschedulable =
      !node || pod.requests.cpu > pod.workload->most_cpu_scheduled.value_or(pod.requests.cpu);
  auto& kept = pods_[pod.name] = pod;
  if (pod.is_unschedulable) {
    auto& refusal = admitted["status"]["conditions"][0] =
        condition("PodScheduled", false, time_.now());
    refusal["reason"] = "Unschedulable";
  } else {
    admitted["spec"]["nodeName"] = *node;
    start(kept);
  }
  store_.put(address_of_pod(pod), std::move(admitted));
}

void Pods::schedule_waiting_pods() {
  for (auto& entry : pods_) {
    auto& pod = entry.second;
    if (!pod.is_unschedulable || pod.is_deleting || pod.workload->most_cpu_scheduled) continue;
    const auto node = nodes_.find_for(*pod.workload, pod.replica);
    if (!node) continue;
    pod.is_unschedulable = false;
    edit(pod, [&](Document& document) {
      document["spec"]["nodeName"] = *node;
      document.erase("status");
    });
    start(pod);
  }
}

void Pods::plan(const Pod& pod, Duration wait, const std::function<void(Pod&)>& step) {
  time_.after(wait, [this, step, name = pod.name, run = pod.run] {
    const auto found = pods_.find(name);
    if (found != pods_.end() && found->second.run == run) step(found->second);
  });
}

void Pods::start(Pod& pod) {
  const auto wait = pod.workload->start_time;
  plan(pod, wait / 2, [this, wait](Pod& started) {
    edit(started, [&](Document& document) {
      auto& status = document["status"] = {{"phase", "Running"},
                                           {"startTime", kube::format_time(time_.now())}};
      status["conditions"][0] = condition("Ready", false, started.created);
      status["containerStatuses"][0]["name"] = "app";
      apply_size(status, started);
    });
    become_ready_after(started, wait - wait / 2);
  });
}

void Pods::become_ready_after(Pod& pod, Duration wait) {
  if (pod.made_from.is_bad) return;
  plan(pod, wait, [this](Pod& ready) {
    edit(ready, [&](Document& document) { set_readiness(ready, true, document["status"]); });
  });
}

void Pods::set_readiness(Pod& pod, bool is_ready, Document& status) {
  if (std::exchange(pod.is_ready, is_ready) == is_ready) return;
  if (!is_ready && time_.now() - pod.readiness_changed >= 2min) pod.trouble_began = time_.now();
  pod.readiness_changed = time_.now();
  status["conditions"][0] = condition("Ready", is_ready, time_.now());
}

void Pods::terminate(const std::string& name) {
  edit(pods_.at(name), [this](Document& document) {
    document["metadata"].emplace("deletionTimestamp", kube::format_time(time_.now()));
  });
}

void Pods::erase(const std::string& name) {
  if (const auto gone = pods_.extract(name)) store_.erase(address_of_pod(gone.mapped()));
}

void Pods::erase_all_of(const std::string& owner) {
  std::vector<std::string> owned;
  for (const auto& [name, pod] : pods_) {
    if (pod.owner == owner) owned.push_back(name);
  }
  for (const auto& name : owned) erase(name);
}

void Pods::oom_kill(const std::string& name, Duration down) {
  auto& pod = pods_.at(name);
  pod.killed = time_.now();
  restart(pod, "OOMKilled", down);
}

void Pods::crash(const std::string& name, Duration down) { restart(pods_.at(name), "Error", down); }

void Pods::restart(Pod& pod, std::string_view reason, Duration down) {
  const bool goes_down = down > 0s && pod.is_available();
  edit(pod, [&](Document& document) {
    auto& status = document["status"];
    status["containerStatuses"][0]["restartCount"] = ++pod.restarts;
    status["containerStatuses"][0]["lastState"]["terminated"] = {
        {"reason", reason},
        {"startedAt", kube::format_time(time_.now() - 5s)},
        {"finishedAt", kube::format_time(time_.now())}};
    if (goes_down) set_readiness(pod, false, status);
  });
  if (goes_down) become_ready_after(pod, down);
}

void Pods::fail_probe(const std::string& name, Duration span) {
  auto& pod = pods_.at(name);
  if (!pod.is_available()) return;
  edit(pod, [&](Document& document) { set_readiness(pod, false, document["status"]); });
  become_ready_after(pod, span);
}

void Pods::edit(const Pod& pod, const std::function<void(Document&)>& change) {
  const auto stored = store_.find(address_of_pod(pod));
  if (!stored) return;
  auto document = stored->document;
  change(document);
  store_.put(stored->address, std::move(document));
}

void Pods::on_pod_changed(const Revision& revision) {
  auto& pod = pods_.at(revision.after->address.name);
  const auto& document = revision.after->document;
  if (pod.is_deleting) return;
  if (document["metadata"].contains("deletionTimestamp")) {
    pod.is_deleting = true;
    pod.deleted = time_.now();
    pod.run = ++last_number_;
    if (server_.applying()) evicted_.emplace(pod.owner, pod.replica);
    plan(pod, shutdown_takes, [this](const Pod& stopped) { erase(std::string{stopped.name}); });
    return;
  }
  if (document["spec"]["containers"] == revision.before->document["spec"]["containers"]) return;
  read_size(pod, revision.after->text);
  pod.is_resizing = pod.was_disrupted = true;
  const auto& workload = *pod.workload;
  if (workload.restarts_on_resize) pod.run = ++last_number_;
  plan(pod, workload.restarts_on_resize ? restart_begins_after : workload.start_time,
       std::bind_front(&Pods::apply_resize, this));
}

void Pods::apply_resize(Pod& pod) {
  const bool restarts = pod.workload->restarts_on_resize;
  edit(pod, [&](Document& document) {
    auto& status = document["status"];
    apply_size(status, pod);
    pod.is_resizing = false;
    if (!restarts) return;
    status["containerStatuses"][0]["restartCount"] = ++pod.restarts;
    status["containerStatuses"][0]["lastState"]["terminated"] = {{"reason", "Completed"}};
    set_readiness(pod, false, status);
  });
  if (restarts) become_ready_after(pod, pod.workload->start_time);
}

std::string Pods::list_usage() const {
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

std::vector<const Pod*> Pods::of(const Workload& workload) const {
  std::vector<const Pod*> found;
  for (const auto& [name, pod] : pods_) {
    if (pod.workload == &workload) found.push_back(&pod);
  }
  return found;
}

}  // namespace plumb::model
