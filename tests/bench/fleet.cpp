#include "tests/bench/fleet.hpp"

#include "kube/api/policy_vpa.hpp"
#include "kube/base/scanner.hpp"
#include "tests/bench/etcd.hpp"
#include "tests/bench/original.hpp"

namespace plumb::bench {
namespace {

/// How much of a pod's name is random.
constexpr std::size_t pod_suffix = 5;

/// A node has the number of the first pod on it.
bool is_numbered_by_pod(const kube::Kind& kind) {
  return &kind == &kinds::pod || &kind == &kinds::node;
}

}  // namespace

Fleet::Stencil::Stencil(std::string text, const std::vector<std::string>& placeholders)
    : text_(std::move(text)) {
  for (std::size_t index = 0; index < placeholders.size(); ++index) {
    for (auto at = text_.find(placeholders[index]); at != std::string::npos;
         at = text_.find(placeholders[index], at + 1)) {
      slots_.push_back({at, index});
    }
  }
}

std::string Fleet::Stencil::fill(const std::vector<std::string>& values) const {
  auto text = text_;
  for (const auto& [offset, placeholder] : slots_) {
    values[placeholder].copy(&text[offset], std::string::npos);
  }
  return text;
}

Fleet::Fleet(const Shape& shape, sandbox::ControlPlane& control_plane) : shape_(shape) {
  auto originals =
      make_originals(control_plane, shape.pods_per_vpa, vpa_name_for(placeholder::workload));
  if (shape.has_hpas) originals.push_back(make_hpa(control_plane.admin(), shape.pods_per_vpa));
  const auto pod_name = std::ranges::find(originals, &kinds::pod, &Original::kind)->key.name.str();
  pod_name_stem_ = pod_name.substr(0, pod_name.size() - pod_suffix);

  // In the order of `values_for`. The pod's name comes first, since it holds the workload's.
  std::vector<std::string> placeholders{
      pod_name, std::string{placeholder::ns}, std::string{placeholder::workload},
      std::string{placeholder::node}, vpa_name_for(placeholder::workload).str()};
  for (const auto& [kind, key] : originals) {
    placeholders.push_back(control_plane.admin().get(kind->path(key))["metadata"]["uid"]);
  }
  Etcd etcd{control_plane.etcd_port()};
  for (const auto& [kind, key] : originals) {
    const auto served = control_plane.admin().send({.path = kind->path(key)}).body;
    moulds_.push_back({kind,
                       {key.name.str(), placeholders},
                       {std::string{kube::trim(served)}, placeholders},
                       {etcd.take(*kind, key), placeholders}});
  }
}

std::int64_t Fleet::per_workload(const kube::Kind& kind) const {
  return is_numbered_by_pod(kind) ? shape_.pods_per_vpa
                                  : std::ranges::count(moulds_, &kind, &Mould::kind);
}

std::int64_t Fleet::count(const kube::Kind& kind) const {
  if (&kind == &kinds::pod) return shape_.pods();
  if (&kind == &kinds::node) return shape_.nodes();
  return per_workload(kind) * (kind.group == kinds::vpa.group ? shape_.vpas : shape_.workloads());
}

Fleet::Copy Fleet::copy_of(const kube::Kind& kind, std::int64_t index) const {
  const auto [workload, member] = std::div(index, per_workload(kind));
  const auto first = std::ranges::find(moulds_, &kind, &Mould::kind);
  return is_numbered_by_pod(kind) ? Copy{*first, workload, member} : Copy{first[member], workload};
}

std::string Fleet::namespace_of(const Copy& copy) const {
  return fmt::format("fleet-{:06}", copy.workload / shape_.vpas_per_namespace);
}

Name Fleet::vpa_name_for(std::string_view workload) const {
  if (!shape_.has_policy) return Name{workload};
  return kube::policy_vpa_name({.kind = Name{kinds::deployment.name}, .name = Name{workload}});
}

std::vector<std::string> Fleet::values_for(const Copy& copy) const {
  std::vector values{
      fmt::format("{}{:05}", pod_name_stem_, copy.pod), namespace_of(copy),
      fmt::format("app-{:06}", copy.workload),
      fmt::format("node-{:05}", (copy.workload * shape_.pods_per_vpa + copy.pod) % shape_.nodes())};
  values.push_back(vpa_name_for(values[2]).str());
  for (const auto& mould : moulds_) {
    values.push_back(fmt::format("{:08x}-{:04x}-4000-8000-{:012x}", copy.workload, values.size(),
                                 is_numbered_by_pod(*mould.kind) ? copy.pod : 0));
  }
  return values;
}

kube::ObjectKey Fleet::key(const kube::Kind& kind, std::int64_t index) const {
  const auto copy = copy_of(kind, index);
  return {&kind == &kinds::node ? Name{} : Name{namespace_of(copy)},
          Name{copy.mould.name.fill(values_for(copy))}};
}

std::string Fleet::object(const kube::Kind& kind, std::int64_t index, Encoding encoding) const {
  const auto copy = copy_of(kind, index);
  const auto& stencil = encoding == Encoding::served ? copy.mould.served : copy.mould.stored;
  return stencil.fill(values_for(copy));
}

std::optional<std::int64_t> Fleet::index_of(const kube::Kind& kind, std::string_view name) const {
  kube::Scanner scanner{name};
  scanner.skip("app-");
  const auto workload = kube::parse_integer<std::int64_t>(scanner.take_while(kube::is_digit));
  if (!workload) return std::nullopt;
  const auto end = std::min((*workload + 1) * per_workload(kind), count(kind));
  for (auto index = *workload * per_workload(kind); index < end; ++index) {
    if (key(kind, index).name == name) return index;
  }
  return std::nullopt;
}

std::string Fleet::review(std::int64_t index) const {
  auto pod = Document::parse(object(kinds::pod, index, Encoding::served));
  auto& metadata = pod["metadata"];
  const Document uid = metadata["uid"];
  for (const auto* later : {"name", "uid", "resourceVersion", "creationTimestamp"}) {
    metadata.erase(later);
  }
  metadata["managedFields"] = Document::array({metadata["managedFields"][0]});
  pod["spec"].erase("nodeName");
  pod["status"] = Document::object();
  const Document request{
      {"uid", uid},
      {"kind", {{"group", ""}, {"version", "v1"}, {"kind", "Pod"}}},
      {"resource", {{"group", ""}, {"version", "v1"}, {"resource", "pods"}}},
      {"requestKind", {{"group", ""}, {"version", "v1"}, {"kind", "Pod"}}},
      {"requestResource", {{"group", ""}, {"version", "v1"}, {"resource", "pods"}}},
      {"namespace", metadata["namespace"]},
      {"operation", "CREATE"},
      {"userInfo", {{"username", "system:serviceaccount:kube-system:replicaset-controller"}}},
      {"object", pod}};
  return Document{
      {"apiVersion", "admission.k8s.io/v1"}, {"kind", "AdmissionReview"}, {"request", request}}
      .dump();
}

}  // namespace plumb::bench
