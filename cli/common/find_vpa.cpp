#include "cli/common/find_vpa.hpp"

#include "kube/base/nearest.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli {
namespace {

using Views = std::vector<sizing::VpaViewPtr>;

/// As kubectl takes it: in any case, singular or plural, with or without its group.
bool spells(std::string_view typed, std::string_view kind) {
  const auto word = kube::lower_case(typed.substr(0, typed.find('.')));
  return word == kube::lower_case(kind) || word == kube::lower_case(kind) + 's';
}

std::string proper_kind(std::string_view typed) {
  namespace kinds = kube::kinds;
  constexpr std::array<std::pair<std::string_view, const kube::Kind*>, 9> short_names{
      {{"vpa", &kinds::vpa},
       {"po", &kinds::pod},
       {"deploy", &kinds::deployment},
       {"rs", &kinds::replica_set},
       {"sts", &kinds::stateful_set},
       {"ds", &kinds::daemon_set},
       {"rc", &kinds::replication_controller},
       {"job", &kinds::job},
       {"cj", &kinds::cron_job}}};
  for (const auto& [short_name, kind] : short_names) {
    if (spells(typed, short_name) || spells(typed, kind->name)) {
      return kind == &kinds::vpa ? "" : std::string{kind->name};
    }
  }
  return std::string{typed};
}

bool is_about(const sizing::VpaView& view, const ResourceArg& arg) {
  if (view.vpa->spec.target && arg.names(*view.vpa->spec.target)) return true;
  return std::ranges::any_of(view.groups, [&](const sizing::PodGroup& group) {
    return arg.names(group.owner) || std::ranges::any_of(group.pods, [&](const kube::PodPtr& pod) {
             return arg.names({{}, Name{kube::kinds::pod.name}, pod->meta.key.name});
           });
  });
}

bool controls_any(const sizing::VpaViewPtr& view) {
  return std::ranges::any_of(view->groups,
                             [&](const sizing::PodGroup& group) { return view->controls(group); });
}

Error no_such_vpa(const ResourceArg& arg, const Name& ns, const Views& views) {
  constexpr std::size_t most_listed = 5;
  std::vector<std::string_view> names;
  for (const auto& view : views) names.push_back(view->key().name.view());
  std::string advice = "it has no VPA at all, so choose another with -n";
  if (const auto meant = kube::nearest(arg.name, names)) {
    advice = fmt::format("did you mean {}?", *meant);
  } else if (!names.empty()) {
    const auto listed = std::span{names}.first(std::min(names.size(), most_listed));
    advice = fmt::format("it has {}{}", fmt::join(listed, ", "),
                         names.size() > most_listed ? " and more" : "");
  }
  return {fmt::format("there is no VPA {:?} in the namespace {}; {}", arg.name, ns, advice)};
}

Error no_vpa_for(const kube::ObjectRef& workload, const Views& views,
                 std::span<const kube::ObjectRef> workloads) {
  for (const auto& view : views) {
    const auto& target = view->vpa->spec.target;
    if (!target || view->problem.empty()) continue;
    if (nearest_workload(target->kind.view(), target->name.view(), workloads) != workload) continue;
    return {fmt::format("no VPA targets {}; the VPA {} targets {}, which may be a typo", workload,
                        view->key().name, *target)};
  }
  return {
      fmt::format("no VPA targets {}; create one in mode Off to get a recommendation, or see with "
                  "plumb plan why no SizingPolicy covers it",
                  workload)};
}

}  // namespace

Result<ResourceArg> ResourceArg::parse(std::span<const std::string> words) {
  const auto joined = fmt::to_string(fmt::join(words, "/"));
  const auto parts = kube::split(joined, "/");
  if (parts.empty() || parts.size() > 2 || std::ranges::any_of(parts, &std::string_view::empty)) {
    return fail("{:?} is neither the name of a VPA nor KIND/NAME, such as deployment/web", joined);
  }
  return ResourceArg{parts.size() == 2 ? proper_kind(parts.front()) : "",
                     std::string{parts.back()}};
}

bool ResourceArg::names(const kube::ObjectRef& ref) const {
  return ref.name == name && (kind.empty() || spells(kind, ref.kind.view()));
}

std::optional<kube::ObjectRef> nearest_workload(std::string_view kind, std::string_view name,
                                                std::span<const kube::ObjectRef> workloads) {
  const auto nearest_of = [&](const auto& is_candidate) -> std::optional<kube::ObjectRef> {
    std::vector<std::string_view> names;
    for (const auto& one : workloads) {
      if (is_candidate(one)) names.push_back(one.name.view());
    }
    const auto meant = kube::nearest(name, names);
    if (!meant) return std::nullopt;
    return *std::ranges::find_if(
        workloads, [&](const auto& one) { return is_candidate(one) && one.name == *meant; });
  };
  const auto is_of_kind = [&](const kube::ObjectRef& one) { return one.kind == kind; };
  auto found = nearest_of(is_of_kind);
  if (found && found->name == name) return found;
  if (auto named = nearest_of([&](const kube::ObjectRef& one) { return one.name == name; }))
    return named;
  return found ? found : nearest_of([](const kube::ObjectRef&) { return true; });
}

Result<sizing::VpaViewPtr> find_vpa(const ResourceArg& arg, const Name& ns,
                                    const sizing::Inventory& inventory,
                                    std::span<const kube::ObjectRef> workloads) {
  if (arg.kind.empty()) {
    if (auto named = inventory.view({ns, Name{arg.name}})) return named;
  }
  auto keys = inventory.vpa_keys();
  std::ranges::sort(keys);
  Views views;
  Views matches;
  for (const auto& key : keys) {
    views.push_back(inventory.view(key));
    if (is_about(*views.back(), arg)) matches.push_back(views.back());
  }
  if (!matches.empty()) return *std::ranges::max_element(matches, {}, controls_any);

  const auto meant = nearest_workload(arg.kind, arg.name, workloads);
  if (meant && meant->name == arg.name && (arg.kind.empty() || meant->kind == arg.kind)) {
    return fail(no_vpa_for(*meant, views, workloads));
  }
  if (arg.kind.empty()) return fail(no_such_vpa(arg, ns, views));
  return fail("no VPA in the namespace {} matches {}/{}{}", ns, arg.kind, arg.name,
              meant ? fmt::format("; did you mean {}?", *meant) : "");
}

}  // namespace plumb::cli
