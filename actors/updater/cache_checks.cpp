#include "actors/updater/cache_checks.hpp"

#include <algorithm>

#include "kube/api/object.hpp"
#include "sizing/base/condition_state.hpp"
#include "sizing/settings/settings_resolver.hpp"

namespace plumb::actors {
namespace {

std::vector<kube::PodPtr> pods_to_check(const sizing::VpaView& view, const sizing::Plan& plan) {
  // An earlier leader's last actions were on the most urgent pods, so this many are enough.
  constexpr std::size_t most = 64;
  std::vector<kube::PodPtr> pods;
  const auto include = [&](const kube::PodPtr& pod) {
    if (pods.size() < most && pod->ready_since && pod->is_live() &&
        std::ranges::count(pods, pod) == 0)
      pods.push_back(pod);
  };
  for (const auto& action : plan.actions) include(action.pod);
  for (const auto& held : plan.held) include(held.pod);
  for (const auto& group : view.groups) std::ranges::for_each(group.pods, include);
  return pods;
}

bool shows_same_targets(const kube::Vpa& cached, const kube::Response& response) {
  const auto stored = kube::parse_as<kube::VpaPtr>(kube::kinds::vpa, response.body);
  constexpr auto target = &kube::ContainerRecommendation::target;
  return response.ok() && stored && sizing::has_same_configuration(**stored, cached) &&
         std::ranges::equal((*stored)->recommendation(), cached.recommendation(), {}, target,
                            target) &&
         sizing::hpa_sizes_in((*stored)->status.conditions) ==
             sizing::hpa_sizes_in(cached.status.conditions);
}

bool shows_same_version(const kube::Pod& cached, const kube::Response& response) {
  const auto stored = kube::parse_as<kube::PodPtr>(kube::kinds::pod, response.body);
  return stored && (*stored)->meta.version == cached.meta.version;
}

struct PendingReads {
  std::size_t unanswered;
  std::function<void(const std::optional<StalePods>&)> done;
  std::optional<StalePods> stale = StalePods{};

  void count_answer() {
    if (--unanswered == 0) done(stale);
  }
};

}  // namespace

CacheChecks cache_checks_for(std::span<const sizing::Action> actions, CacheChecks open) {
  CacheChecks checks;
  for (const auto& action : actions) {
    checks.targets |= open.targets && (action.need.lowers || sizing::is_resizing(*action.pod));
    checks.pods |= open.pods && action.pod->ready_since.has_value();
  }
  return checks;
}

void check_caches(const sizing::VpaView& view, const sizing::Plan& plan, CacheChecks checks,
                  const Caller& call, std::function<void(const std::optional<StalePods>&)> done) {
  const auto pods = checks.pods ? pods_to_check(view, plan) : StalePods{};
  const auto reads = std::make_shared<PendingReads>(
      PendingReads{pods.size() + (checks.targets ? 1 : 0), std::move(done)});
  if (checks.targets) {
    call({.path = kube::kinds::vpa.path(view.key()), .lane = kube::Lane::urgent},
         [reads, cached = view.vpa](const kube::Response& response) {
           if (!shows_same_targets(*cached, response)) reads->stale.reset();
           reads->count_answer();
         });
  }
  for (const auto& cached : pods) {
    call({.path = kube::kinds::pod.path(cached->meta.key), .lane = lane_for(plan.actions.front())},
         [reads, cached](const kube::Response& response) {
           if (response.is_transient()) reads->stale.reset();
           const bool is_stale =
               response.is_not_found() || (response.ok() && !shows_same_version(*cached, response));
           if (reads->stale && is_stale) reads->stale->push_back(cached);
           reads->count_answer();
         });
  }
}

}  // namespace plumb::actors
