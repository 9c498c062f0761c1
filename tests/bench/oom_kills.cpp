#include "tests/bench/oom_kills.hpp"

#include "tests/bench/usage_model.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {
namespace {

using sandbox::field;

kube::ObjectKey first_pod_of(const Fleet& fleet, std::int64_t workload) {
  return fleet.key(kinds::pod, workload * fleet.shape().pods_per_vpa);
}

/// `pointer` leads to an amount in the killed container's entry.
kube::Quantity amount_in(const Document& containers, const char* name_field,
                         const std::string& pointer) {
  const auto killed = std::ranges::find(containers, container_names[0], [&](const Document& each) {
    return each.value(name_field, "");
  });
  return sandbox::must(kube::Quantity::parse(field(*killed, pointer).get<std::string>()));
}

Duration time_until_higher(const sandbox::Client& admin, const kube::ObjectKey& pod,
                           const std::function<kube::Quantity()>& memory) {
  const auto before = memory();
  auto statuses = field(admin.get(kinds::pod.path(pod)), "/status/containerStatuses");
  for (auto& status : statuses) {
    if (status["name"] != container_names[0]) continue;
    auto& started = status["state"]["running"]["startedAt"];
    const auto time = kube::format_time(sandbox::now());
    status["lastState"]["terminated"] = {
        {"reason", "OOMKilled"}, {"exitCode", 137}, {"startedAt", started}, {"finishedAt", time}};
    status["restartCount"] = 1;
    started = time;
  }
  const auto killed_at = sandbox::now();
  admin.patch(kinds::pod.path(pod, "status"), {{"status", {{"containerStatuses", statuses}}}});
  sandbox::wait_until(
      fmt::format("the OOM kill in {} raises its memory", pod), [&] { return memory() > before; },
      20min);
  return sandbox::now() - killed_at;
}

}  // namespace

Duration time_oom_kill_until_status(const sandbox::Client& admin, const Fleet& fleet,
                                    std::int64_t workload) {
  return time_until_higher(admin, first_pod_of(fleet, workload), [&] {
    const auto vpa = admin.get(kinds::vpa.path(fleet.key(kinds::vpa, workload)));
    return amount_in(field(vpa, "/status/recommendation/containerRecommendations"), "containerName",
                     "/target/memory");
  });
}

Duration time_oom_kill_until_resize(const sandbox::Client& admin, const Fleet& fleet,
                                    std::int64_t workload) {
  const auto pod = first_pod_of(fleet, workload);
  return time_until_higher(admin, pod, [&] {
    return amount_in(field(admin.get(kinds::pod.path(pod)), "/spec/containers"), "name",
                     "/resources/requests/memory");
  });
}

}  // namespace plumb::bench
