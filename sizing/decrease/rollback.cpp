#include "sizing/decrease/rollback.hpp"

#include "kube/base/readable.hpp"
#include "sizing/base/condition_state.hpp"
#include "sizing/decrease/templates.hpp"
#include "sizing/decrease/trial_pods.hpp"
#include "sizing/pod/floors.hpp"

namespace plumb::sizing {
namespace {

/// Empty unless there are pods that only a person can restore.
std::string pods_to_delete(const kube::Rollback& rollback, const VpaView& view) {
  constexpr std::size_t most_named = 5;
  const auto mode = view.vpa->spec.mode();
  std::vector<std::string_view> names;
  view.for_each_controlled_pod([&](const kube::Pod& pod) {
    const bool can_be_changed = (resizes_pods(mode) && view.server.can_resize(pod)) ||
                                (evicts_pods(mode) && pod.may_be_evicted());
    if (pod.is_live() && !can_be_changed && needs_restoring(pod, rollback))
      names.push_back(pod.meta.key.name.view());
  });
  if (names.empty()) return "";
  std::ranges::sort(names);
  const auto unnamed = names.size() - std::min(names.size(), most_named);
  names.resize(names.size() - unnamed);
  return fmt::format(". Delete the pod{} {}{} to restore that size", names.size() > 1 ? "s" : "",
                     fmt::join(names, ", "),
                     unnamed > 0 ? fmt::format(" and {} more", unnamed) : "");
}

}  // namespace

std::optional<kube::Rollback> rollback_in_status(const kube::VpaStatus& status, Time known) {
  const auto* const stated = find_condition(status, "DecreaseRolledBack");
  if (!stated || stated->since <= known) return std::nullopt;
  auto rollback = rollback_in(*stated);
  return rollback && rollback->at > known ? rollback : std::nullopt;
}

bool needs_restoring(const kube::Pod& pod, const kube::Rollback& rollback) {
  const auto is_too_small = [&](const kube::Container& container) {
    const auto floor = rollback.floor.of(container.name);
    const auto has = size_in_force(pod, container);
    return std::ranges::any_of(kube::size_fields, [&](kube::SizeField field) {
      return field(has).value > 0 && is_large_decrease(field(floor), field(has));
    });
  };
  const auto had_tried_size = [&](SizeSource source) {
    return has_tried_size(pod, rollback.tried, rollback.tried_since, source);
  };
  // A limit that the kubelet has yet to lower must be taken back too.
  if (!rollback.tried.empty())
    return had_tried_size(SizeSource::spec) || had_tried_size(SizeSource::kubelet);
  return std::ranges::any_of(pod.containers, is_too_small);
}

kube::Condition rollback_condition(const kube::Rollback& rollback, const VpaView& view) {
  auto said = condition(
      "DecreaseRolledBack", true, rollback.reason.view(),
      fmt::format("{}. The size from before ({}) is a floor until {}, or until the image changes{}",
                  rollback.evidence, describe(rollback.floor),
                  kube::format_time(rollback.at + rollback_lasts), pods_to_delete(rollback, view)),
      encode_rollback_state(rollback));
  said.since = rollback.at;
  return said;
}

std::string describe(const kube::Sizes& sizes) {
  std::vector<std::string> containers;
  for (const auto& [container, size] : sizes) {
    std::vector<std::string> amounts;
    for (const auto field : kube::size_fields) {
      if (field(size).value <= 0) continue;
      if (!field.is_request() && field(size) == no_limit[field.resource]) {
        amounts.push_back(fmt::format("no {} limit", name_of(field.resource)));
        continue;
      }
      amounts.push_back(fmt::format("{}{} {}", name_of(field.resource),
                                    field.is_request() ? "" : " limit",
                                    kube::readable(field.resource, field(size))));
    }
    if (amounts.empty()) amounts.emplace_back("no requests");
    containers.push_back(fmt::format("{}: {}", container, fmt::join(amounts, ", ")));
  }
  return fmt::to_string(fmt::join(containers, "; "));
}

}  // namespace plumb::sizing
