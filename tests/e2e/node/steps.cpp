#include "tests/e2e/node/steps.hpp"

#include <algorithm>
#include <thread>

#include "tests/sandbox/load.hpp"

namespace plumb::e2e {
namespace {

Document entry_of(const Document& list, const std::string& key, std::string_view value) {
  const auto found =
      std::ranges::find_if(list, [&](const Document& entry) { return entry[key] == value; });
  return found == list.end() ? Document() : *found;
}

/// Reading a cgroup is dear on the real node. So it is read only while the container is said to
/// run, and at most once a second.
Pods await_cgroups(const Scenario& it, const Workload& workload, std::string_view container,
                   std::string_view what, const Scenario::PodTest& test) {
  Pods pods;
  const auto is_said_to_run = [&](const PodPtr& pod) {
    return !field(container_status(*pod, container), "/state/running").is_null();
  };
  const auto all_pass = [&] {
    pods = it.pods(workload);
    if (std::ssize(pods) != workload.replicas || !std::ranges::all_of(pods, is_said_to_run)) {
      return false;
    }
    if (std::ranges::all_of(pods, [&](const PodPtr& pod) { return test(*pod); })) return true;
    if (it.cluster().node_kind == sandbox::NodeKind::real) std::this_thread::sleep_for(1s);
    return false;
  };
  try {
    wait_until(fmt::format("each pod of {} runs with {}", workload.name, what), all_pass,
               node_patience);
  } catch (const Failure& failure) {
    std::string found;
    for (const auto& pod : pods) {
      found += fmt::format("; the cgroup of {} has {}, and its container's {}", pod->meta.key.name,
                           limits_in_cgroup(it, *pod, ""), limits_in_cgroup(it, *pod, container));
    }
    throw Failure("{}{}", failure.what(), found);
  }
  return pods;
}

}  // namespace

Workload limited_to(const std::string& memory, std::string usage) {
  return {
      .replicas = 1, .containers = {{"10m/" + memory, "/" + memory}}, .usage = std::move(usage)};
}

Autoscaler sizing_memory(std::string mode, const std::string& further_policy) {
  return {.mode = std::move(mode),
          .policy = R"("controlledResources": ["memory"])" +
                    (further_policy.empty() ? "" : ", " + further_policy),
          .update_policy = R"("minReplicas": 1)"};
}

Autoscaler following_advice(std::string mode) {
  return {.mode = std::move(mode), .update_policy = R"("minReplicas": 1)", .recommender = "nobody"};
}

Amount bytes_in(std::string_view memory) {
  return kube::amount_of(Resource::memory, sandbox::must(kube::Quantity::parse(memory)));
}

Amount memory_target(const Scenario& it, std::string_view vpa) {
  return kube::amount_in(recommended(it.vpa(vpa), "target"), Resource::memory);
}

void launch(const Scenario& it, const Workload& workload, std::string_view container) {
  auto object = workload_object(workload);
  auto& pod = object["spec"]["template"];
  pod["spec"]["containers"][0].update(members(container));
  pod = sandbox::runnable(pod);
  it.create(*workload.kind, object);
}

Pods launch_and_await(const Scenario& it, const Workload& workload, std::string_view container) {
  launch(it, workload, container);
  wait_until(
      "the pods are Ready",
      [&] { return std::ranges::count_if(it.pods(workload), &Pod::is_ready) == workload.replicas; },
      node_patience);
  return it.pods(workload);
}

// No reading shows the cache. But the program has written it by when it follows a second order.
Pods launch_with_page_cache(const Scenario& it) {
  auto pods = launch_and_await(it, caching_workload);
  const auto await_working_set = [&](std::string_view least) {
    await_usage(it, pods.front(), least, [&](const kube::ResourceList& used) {
      const auto memory = kube::amount_in(used, Resource::memory);
      return memory >= bytes_in(least) && memory < bytes_in("40Mi");
    });
  };
  await_working_set("10Mi");
  it.set_usage(caching_workload, "memory=23Mi,cache=80Mi");
  await_working_set("23Mi");
  return pods;
}

kube::Response resize(const Scenario& it, const Pod& pod, const Sizes& sizes) {
  auto container = pod_template({.containers = {sizes}})["spec"]["containers"][0];
  container.erase("image");
  const Document patch{{"spec", {{"containers", Document::array({container})}}}};
  return it.admin().send({.method = kube::Method::patch,
                          .path = kinds::pod.path(pod.meta.key, "resize"),
                          .body = patch.dump(),
                          .content_type = kube::media::strategic_patch});
}

Document container_status(const Pod& pod, std::string_view container) {
  const auto status = Document::parse(pod.status);
  const auto app = entry_of(field(status, "/containerStatuses"), "name", container);
  return app.is_null() ? entry_of(field(status, "/initContainerStatuses"), "name", container) : app;
}

Document pod_condition(const Pod& pod, std::string_view type) {
  return entry_of(field(Document::parse(pod.status), "/conditions"), "type", type);
}

PodPtr await_pod(const Scenario& it, std::string_view what, const Scenario::PodTest& test) {
  PodPtr found;
  wait_until(
      what,
      [&] {
        for (const auto& pod : it.cluster().pods.in(it.ns())) {
          if (!found && test(*pod)) found = pod;
        }
        return found != nullptr;
      },
      node_patience);
  return found;
}

void await_writes(const Scenario& it, const Pod& pod, const std::vector<ExpectedWrite>& writes) {
  std::size_t seen = 0;
  const auto has_next = [&](const ExpectedWrite& write) {
    for (const auto history = it.history(); seen < history.size();) {
      const auto is_it = [&](const PodPtr& version) {
        return version->meta.uid == pod.meta.uid && write.test(*version);
      };
      if (std::ranges::any_of(history[seen++], is_it)) return true;
    }
    return false;
  };
  for (const auto& write : writes) {
    wait_until(
        "the next write shows " + write.what, [&] { return has_next(write); }, node_patience);
  }
}

Document await_pod_event(const Scenario& it, std::string_view reason) {
  const auto path = fmt::format("{}?fieldSelector=reason%3D{},involvedObject.kind%3DPod",
                                kinds::event.path(it.ns()), reason);
  Document event;
  wait_until(
      fmt::format("a pod has the event {}", reason),
      [&] { return !(event = field(it.admin().get(path), "/items/0")).is_null(); }, node_patience);
  return event;
}

kube::ResourceList await_usage(const Scenario& it, const PodPtr& pod, std::string_view what,
                               const std::function<bool(const kube::ResourceList&)>& test) {
  kube::ResourceList used;
  wait_until(
      fmt::format("{} is seen to use {}", pod->meta.key.name, what),
      [&] {
        auto reading = it.cluster().nodes->read_usage(pod);
        if (reading) used = reading->containers[Name{"first"}];
        return reading && test(used);
      },
      node_patience);
  return used;
}

std::string limits_in_cgroup(const Scenario& it, const Pod& pod, std::string_view container) {
  const auto cgroup = it.cluster().nodes->cgroup(pod, Name{container});
  if (!cgroup) return "none";
  kube::ResourceList limits;
  for (const auto resource : all_resources) {
    if (const auto& limit = cgroup->limits[resource]) {
      limits[resource] = kube::quantity_of(resource, *limit);
    }
  }
  return describe(limits);
}

Pods await_limits(const Scenario& it, const Workload& workload, std::string_view limits,
                  std::string_view of_pod) {
  return await_cgroups(it, workload, "first", fmt::format("the limits {}", limits),
                       [&](const Pod& pod) {
                         return limits_in_cgroup(it, pod, "first") == limits &&
                                limits_in_cgroup(it, pod, "") == (of_pod.empty() ? limits : of_pod);
                       });
}

Pods await_room_for(const Scenario& it, const Workload& workload, std::string_view memory,
                    std::string_view container) {
  const auto has_room = [&](const Pod& pod, std::string_view name) {
    const auto cgroup = it.cluster().nodes->cgroup(pod, Name{name});
    return cgroup && (!cgroup->limits.memory || cgroup->limits.memory > bytes_in(memory));
  };
  return await_cgroups(
      it, workload, container, fmt::format("room for {}", memory),
      [&](const Pod& pod) { return has_room(pod, "") && has_room(pod, container); });
}

}  // namespace plumb::e2e
