#include "cli/common/vpa_lookup.hpp"

#include <set>

#include "kube/base/json.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli {
namespace {

/// A Role may allow one VPA by name, and no list of them.
Result<> read_lone_vpa(Api& api, const ResourceArg& arg, const Name& ns, Snapshot& snapshot) {
  const auto* const gap = snapshot.gap_in(kube::kinds::vpa);
  if (!gap) return {};
  if (!gap->missing || !arg.kind.empty()) return fail("{}", gap->problem);
  const auto body = api.get(kube::kinds::vpa, {ns, Name{arg.name}});
  if (!body) return fail("{}", body.error().message);
  return kube::parse_object(kube::kinds::vpa, *body).map([&](kube::Object vpa) {
    snapshot.inventory.apply(kube::kinds::vpa, {std::move(vpa)});
    std::ranges::find(snapshot.gaps, &kube::kinds::vpa, &Gap::kind)->loss =
        "another VPA for the same pods is not noticed";
  });
}

/// Empty if no other namespace has the name, or if the caller may not see that.
std::string where_else(Api& api, const ResourceArg& arg, const Name& ns) {
  auto vpas = list_vpas(api, {}).value_or(std::vector<kube::Vpa>{});
  std::erase_if(vpas, [&](const kube::Vpa& vpa) {
    const auto& target = vpa.spec.target;
    const bool is_target = target && arg.names(*target);
    return vpa.meta.key.ns == ns ||
           !(is_target || (arg.kind.empty() && vpa.meta.key.name == arg.name));
  });
  if (vpas.empty()) return "";
  return fmt::format("{} is in {}, so add -n {}", arg.name, namespaces_of(vpas),
                     vpas.front().meta.key.ns);
}

}  // namespace

Result<FoundVpa> look_up_vpa(Api& api, Console& console, const ResourceArg& arg, const Name& ns,
                             const sizing::VpaFlags& flags) {
  FoundVpa found;
  const auto note_workload = [&](const kube::Kind&, const kube::Object& object, const kube::Json&) {
    const auto* const workload = std::get_if<kube::WorkloadPtr>(&object);
    if (workload && !(*workload)->controller) found.workloads.push_back((*workload)->ref());
  };
  // The view must be made without nodes: the node cap depends on other namespaces' pods, and the
  // checkpoints have the controller's figures.
  auto snapshot = take_snapshot(
      api, console,
      {.ns = ns, .flags = flags, .skipped = {&kube::kinds::node}, .on_object = note_workload});
  if (!snapshot) return fail(snapshot.error());
  if (auto read = read_lone_vpa(api, arg, ns, *snapshot); !read) return fail(read.error());
  snapshot->inventory.set_server(api.read_features());
  auto view = find_vpa(arg, ns, snapshot->inventory, found.workloads);
  if (!view) {
    const auto is_meant = [&](const kube::ObjectRef& one) { return arg.names(one); };
    const auto other =
        std::ranges::any_of(found.workloads, is_meant) ? "" : where_else(api, arg, ns);
    if (!other.empty())
      return fail("no VPA in the namespace {} matches {:?}; {}", ns, arg.name, other);
    const auto gap = std::ranges::find_if(snapshot->gaps, &Gap::hides_pods);
    if (arg.kind.empty() || gap == snapshot->gaps.end()) return fail(view.error());
    return fail("{} ({})", view.error().message, gap->problem);
  }
  found.view = std::move(*view);
  found.quotas = snapshot->inventory.quotas_in(ns);
  found.gaps = std::move(snapshot->gaps);
  return found;
}

ApiResult<std::vector<kube::Vpa>> list_vpas(Api& api, const Name& ns) {
  std::vector<kube::Vpa> vpas;
  const auto listed = api.list({&kube::kinds::vpa, ns}, [&](const kube::Json& item) {
    vpas.push_back(kube::decode_vpa(item));
  });
  if (!listed) return tl::unexpected(listed.error());
  std::ranges::sort(vpas, {}, [](const kube::Vpa& vpa) { return vpa.meta.key; });
  return vpas;
}

std::string namespaces_of(std::span<const kube::Vpa> vpas) {
  constexpr std::size_t most_named = 5;
  std::set<std::string_view> names;
  for (const auto& vpa : vpas) names.insert(vpa.meta.key.ns.view());
  const auto end = std::next(names.begin(), static_cast<int>(std::min(names.size(), most_named)));
  return fmt::format("the namespace{} {}{}", names.size() > 1 ? "s" : "",
                     fmt::join(names.begin(), end, ", "), end == names.end() ? "" : " and more");
}

std::string vpa_phrase(const kube::Vpa& vpa) {
  if (!vpa.spec.target) return fmt::format("VPA {}", vpa.meta.key);
  return fmt::format("VPA {} ({})", vpa.meta.key, *vpa.spec.target);
}

}  // namespace plumb::cli
