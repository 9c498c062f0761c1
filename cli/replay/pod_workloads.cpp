#include "cli/replay/pod_workloads.hpp"

#include "cli/common/human.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli {

Result<PodWorkloads> PodWorkloads::read(PrometheusReader& reader, const kube::PodPatterns& pods) {
  const auto all = std::make_shared<PodWorkloads>();
  const auto add = [all](const Name& ns, const kube::ObjectRef& child,
                         const kube::ObjectRef& owner) {
    all->kinds_with_metric_.insert(child.kind);
    // A Node owns its static pods, which are not replicas of each other.
    all->owners_[ns].add(child, owner.kind == "Node" ? kube::ObjectRef{} : owner);
  };
  if (const auto asked = reader.read_owners(pods, add); !asked) return fail(asked.error());
  if (const auto& of_pods = kube::owner_metrics.front();
      !all->kinds_with_metric_.contains(Name{of_pods.kind})) {
    return fail(
        "--by=workload needs the metric {} of kube-state-metrics, and Prometheus has no series of "
        "it for these pods",
        of_pods.metric);
  }
  return std::move(*all);
}

PodWorkloads::Member PodWorkloads::find(std::string_view container) {
  auto parts = kube::split(container, "/");
  // The series has no label for the namespace.
  if (parts.size() < 3) parts.insert(parts.begin(), 3 - parts.size(), {});
  const kube::ObjectKey pod{Name{parts[0]}, Name{parts[1]}};
  const auto ancestors = owners_[pod.ns].ancestors_of(pod.name);
  if (ancestors.empty()) without_owner_.insert(pod);
  const auto top =
      ancestors.empty() ? kube::ObjectRef{{}, Name{"Pod"}, pod.name} : ancestors.back();
  kinds_found_.insert(top.kind);
  return {fmt::format("{}/{}/{}", pod.ns, top, fmt::join(std::span{parts}.subspan(2), "/")),
          pod.name, !ancestors.empty() && ancestors.front().kind == "Job"};
}

std::vector<std::string> PodWorkloads::warnings() const {
  std::vector<std::string> lines;
  if (!without_owner_.empty()) {
    lines.push_back(fmt::format(
        "{} names no workload for {}, such as {}; each such pod is a workload of its own",
        kube::owner_metrics.front().metric, counted(without_owner_.size(), "pod"),
        *without_owner_.begin()));
  }
  for (const auto& source : kube::owner_metrics) {
    if (const Name kind{source.kind};
        kinds_found_.contains(kind) && !kinds_with_metric_.contains(kind)) {
      lines.push_back(
          fmt::format("Prometheus has no series of {}, so each {} is a workload of its own",
                      source.metric, kind));
    }
  }
  return lines;
}

}  // namespace plumb::cli
