#include <algorithm>
#include <set>

#include "tests/demo/commands.hpp"
#include "tests/demo/narrator.hpp"
#include "tests/sandbox/real/real_node.hpp"
#include "tests/sandbox/replica.hpp"

namespace plumb::demo {
namespace {

using sandbox::Document;
using sandbox::Failure;
using sandbox::field;
using sandbox::PodPtr;
using sandbox::wait_until;

/// A Deployment of `deploy/examples/real-node.yaml`, and the resource that it is short of.
struct Shortage {
  std::string_view app;
  Resource resource;
  Amount limit;
  Amount need;
};

constexpr Shortage large{"large", Resource::memory, {50 << 20}, {100 << 20}};
constexpr Shortage busy{"busy", Resource::cpu, {200}, {300}};

std::string describe(Resource resource, Amount amount) {
  return resource == Resource::cpu ? fmt::format("{}m", amount.value)
                                   : fmt::format("{}Mi", amount.value >> 20);
}

bool nearly_reaches(Amount measured, Amount expected) {
  return measured.value >= expected.value * 9 / 10;
}

/// What it says of a container's limit, it has read from the cgroup's files in the guest.
class RealNodeDemo {
 public:
  explicit RealNodeDemo(const Narrator& narrator) : narrator_(narrator) {}

  void play() {
    describe_node();
    show_shortages();
    // Seconds of history must do for the days that Plumb would rather have.
    const sandbox::Replica plumb{cluster_,
                                 {.flags = {{"confidence-interval-cpu", "1m"},
                                            {"confidence-interval-memory", "1m"},
                                            {"pod-recommendation-min-memory-mb", "16"}},
                                  .waits_to_decrease = true}};
    await_webhook(cluster_, plumb);
    cluster_.control_plane.apply({sandbox::source_path("deploy/examples/real-node-vpa.yaml")});
    narrator_.say("Started `plumb run`, and applied a VPA for each in mode InPlaceOrRecreate");
    try {
      await_relief();
    } catch (const Failure& failure) {
      throw Failure("{}\nPlumb's log ends:\n{}", failure.what(), plumb.process().last_words());
    }
  }

 private:
  void describe_node() const {
    const auto node =
        cluster_.admin().get(fmt::format("/api/v1/nodes/{}", sandbox::real_node_name));
    const auto info = field(node, "/status/nodeInfo");
    narrator_.say("The node is Ready: kubelet {}, {}, Linux {}", info.value("kubeletVersion", ""),
                  info.value("containerRuntimeVersion", ""), info.value("kernelVersion", ""));
    narrator_.say("Usage comes from {}",
                  cluster_.metrics.is_real() ? "metrics-server" : "the kubelet");
  }

  void show_shortages() {
    cluster_.control_plane.apply({sandbox::source_path("deploy/examples/real-node.yaml")});
    for (const auto& [app, resource, limit, need] : {large, busy}) {
      narrator_.say("Applied the Deployment {}, whose process needs {} of {} and may have {}", app,
                    describe(resource, need), name_of(resource), describe(resource, limit));
    }
    wait_until("the kernel has killed large", [&] {
      const auto pod = pod_of(large);
      return pod && pod->containers.front().oom_kill;
    });
    narrator_.say("The kernel has OOM-killed large");
    std::optional<Amount> used;
    wait_until("busy uses its limit", [&] {
      used = usage_of(busy);
      return used && nearly_reaches(*used, busy.limit);
    });
    narrator_.say("The kernel throttles busy, which gets {}", describe(busy.resource, *used));
  }

  void await_relief() {
    std::map<std::string_view, std::string> outcomes;
    wait_until(
        "both processes run with what they need",
        [&] {
          report_events();
          for (const auto& shortage : {large, busy}) {
            if (auto outcome = relief_of(shortage)) {
              outcomes[shortage.app] = std::move(*outcome);
            } else {
              return false;
            }
          }
          return true;
        },
        5min);
    narrator_.say("Both processes now run with what they need:");
    for (const auto& [app, outcome] : outcomes) narrator_.say("  {}", outcome);
  }

  /// Nothing until the process is seen to use more than its old limit, within one that suffices.
  std::optional<std::string> relief_of(const Shortage& shortage) const {
    const auto& [app, resource, old_limit, need] = shortage;
    const auto pod = pod_of(shortage);
    const auto used = usage_of(shortage);
    if (!pod || !pod->is_ready() || !used || !nearly_reaches(*used, need)) return std::nullopt;
    // The pod's cgroup binds its containers too.
    const auto own = cluster_.nodes->cgroup(*pod, container_);
    const auto whole = cluster_.nodes->cgroup(*pod, {});
    if (!own || !whole) return std::nullopt;
    const auto limit = std::min(own->limits[resource], whole->limits[resource]);
    if (limit <= need) return std::nullopt;
    return fmt::format("{} uses {}, and {}.max in its cgroup allows {}", pod->meta.key.name,
                       describe(resource, *used), name_of(resource), describe(resource, *limit));
  }

  /// Those that Plumb has written about the VPAs.
  void report_events() {
    const auto events = cluster_.admin().get(
        "/api/v1/namespaces/default/"
        "events?fieldSelector=involvedObject.kind=VerticalPodAutoscaler");
    for (const auto& event : events["items"]) {
      const auto line =
          fmt::format("{}: {}", event.value("reason", ""), event.value("message", ""));
      if (told_.insert(line).second) narrator_.say("  {}", line);
    }
  }

  PodPtr pod_of(const Shortage& shortage) const {
    for (const auto& pod : cluster_.pods.in(Name{"default"})) {
      if (pod->is_live() && pod->labels.find("app") == shortage.app) return pod;
    }
    return nullptr;
  }

  /// As Plumb sees it.
  std::optional<Amount> usage_of(const Shortage& shortage) const {
    const auto pod = pod_of(shortage);
    if (!pod) return std::nullopt;
    const auto metrics = cluster_.admin().find(
        "/apis/metrics.k8s.io/v1beta1/namespaces/default/pods/" + pod->meta.key.name.str());
    const auto used = field(metrics.value_or(Document()),
                            fmt::format("/containers/0/usage/{}", name_of(shortage.resource)));
    if (used.is_null()) return std::nullopt;
    return kube::amount_of(shortage.resource,
                           sandbox::must(kube::Quantity::parse(used.get<std::string>())));
  }

  const Narrator& narrator_;
  Name container_{"app"};
  sandbox::Sandbox cluster_{{.node_kind = sandbox::NodeKind::real}};
  std::set<std::string> told_;
};

}  // namespace

void show_real_node_demo() {
  const Narrator narrator;
  narrator.say("Starting a control plane on loopback, and a node in QEMU");
  RealNodeDemo{narrator}.play();
  narrator.say(
      "Done. Nothing is left running; `make sandbox NODE=real` gives you this cluster to keep");
}

}  // namespace plumb::demo
