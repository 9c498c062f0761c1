#include "actors/updater/confirmation.hpp"

#include <algorithm>

#include "kube/api/object.hpp"
#include "sizing/settings/settings_resolver.hpp"

namespace plumb::actors {
namespace {

std::vector<kube::PodPtr> pods_to_confirm(const sizing::VpaView& view, const sizing::Plan& plan) {
  // An earlier leader's last actions were on the most pressing pods, so these many are enough.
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
                            target);
}

bool shows_same_version(const kube::Pod& cached, const kube::Response& response) {
  const auto stored = kube::parse_as<kube::PodPtr>(kube::kinds::pod, response.body);
  return stored && (*stored)->meta.version == cached.meta.version;
}

struct Inquiry {
  std::size_t unanswered;
  std::function<void(const std::optional<StalePods>&)> done;
  std::optional<StalePods> stale = StalePods{};

  void count_answer() {
    if (--unanswered == 0) done(stale);
  }
};

}  // namespace

Doubts doubts_about(const sizing::Plan& plan, sizing::Means means, Doubts open) {
  Doubts doubts;
  for (const auto& action : plan.actions) {
    if (action.means != means) continue;
    doubts.targets |= open.targets && (action.need.lowers || sizing::is_resizing(*action.pod));
    doubts.pods |= open.pods && action.pod->ready_since.has_value();
  }
  return doubts;
}

void confirm(const sizing::VpaView& view, const sizing::Plan& plan, Doubts doubts,
             const Caller& call, std::function<void(const std::optional<StalePods>&)> done) {
  const auto pods = doubts.pods ? pods_to_confirm(view, plan) : StalePods{};
  const auto inquiry =
      std::make_shared<Inquiry>(Inquiry{pods.size() + (doubts.targets ? 1 : 0), std::move(done)});
  if (doubts.targets) {
    call({.path = kube::kinds::vpa.path(view.key()), .lane = kube::Lane::urgent},
         [inquiry, cached = view.vpa](const kube::Response& response) {
           if (!shows_same_targets(*cached, response)) inquiry->stale.reset();
           inquiry->count_answer();
         });
  }
  for (const auto& cached : pods) {
    call({.path = kube::kinds::pod.path(cached->meta.key), .lane = lane_for(plan.actions.front())},
         [inquiry, cached](const kube::Response& response) {
           if (response.is_transient()) inquiry->stale.reset();
           const bool is_stale =
               response.is_not_found() || (response.ok() && !shows_same_version(*cached, response));
           if (inquiry->stale && is_stale) inquiry->stale->push_back(cached);
           inquiry->count_answer();
         });
  }
}

}  // namespace plumb::actors
