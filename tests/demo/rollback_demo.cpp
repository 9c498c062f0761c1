#include "tests/demo/rollback_demo.hpp"

#include <algorithm>

#include "kube/base/readable.hpp"

namespace plumb::demo {

void show_rollback(sandbox::Sandbox& cluster, const Narrator& narrator,
                   const std::function<void(const Name&, std::string_view)>& explain) {
  const kube::ObjectKey squirrel{Name{"default"}, Name{"squirrel"}};
  const auto limit_of = [](const sandbox::PodPtr& pod) {
    return kube::amount_in(pod->containers.front().current().limits, Resource::memory);
  };
  const auto ready_pods = [&] {
    auto pods = cluster.pods.in(squirrel.ns);
    std::erase_if(pods, [&](const sandbox::PodPtr& pod) {
      return !pod->is_ready() || pod->labels.find("app") != squirrel.name.view();
    });
    std::ranges::sort(pods, {}, limit_of);
    return pods;
  };
  constexpr Amount proven{1 << 30};

  cluster.control_plane.apply({sandbox::source_path("deploy/examples/squirrel.yaml")});
  narrator.say(
      "Applied squirrel, whose 4 pods have 1Gi and use 100Mi. Its VPA skips the first day");
  sandbox::Pods pods;
  sandbox::wait_until("one pod has a lower limit", [&] {
    pods = ready_pods();
    return pods.size() == 4 && limit_of(pods.front()) < proven;
  });
  narrator.say("Only the pod {} got the smaller size, with a limit of {}",
               pods.front()->meta.key.name,
               kube::readable(Resource::memory, limit_of(pods.front())));
  explain(squirrel.name, "is tried on");

  cluster.nodes->set_usage(squirrel, "cpu=10m,memory=600Mi");
  narrator.say("Now every squirrel needs 600Mi, which its history did not show");
  std::string evidence;
  sandbox::wait_until("the trial is rolled back", [&] {
    const auto vpa = cluster.admin().get(kube::kinds::vpa.path(squirrel));
    for (const auto& condition : sandbox::field(vpa, "/status/conditions")) {
      if (condition["type"] == "DecreaseRolledBack") evidence = condition["message"];
    }
    pods = ready_pods();
    return !evidence.empty() && pods.size() == 4 && limit_of(pods.front()) >= proven;
  });
  narrator.say("DecreaseRolledBack: {}", evidence);
  const auto harmed =
      std::ranges::count_if(pods, [](const auto& pod) { return pod->restarts > 0; });
  if (harmed > 1) throw sandbox::Failure("{} pods have restarted", harmed);
  narrator.say("All 4 pods have 1Gi again, and {} of them never restarted", 4 - harmed);
}

}  // namespace plumb::demo
