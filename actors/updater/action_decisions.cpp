#include "actors/updater/action_decisions.hpp"

#include "actors/tracing/causes.hpp"
#include "actors/updater/action_events.hpp"
#include "kube/base/readable.hpp"
#include "sizing/update/action_text.hpp"

namespace plumb::actors {
namespace {

/// `app cpu target 587m, bounds 400m to 900m`, for each request that changes.
std::vector<std::string> recommended_for(const kube::Vpa& vpa, const sizing::Action& action) {
  std::vector<std::string> figures;
  for (const auto& [index, wanted] : action.changes) {
    const auto& container = action.pod->containers[index];
    const auto* const entry = kube::find(vpa.recommendation(), container.name);
    for (const auto resource : all_resources) {
      const auto& request = wanted.requests[resource];
      if (!entry || !entry->target[resource] || !request ||
          request == container.current().requests[resource]) {
        continue;
      }
      const auto show = [&](const kube::ResourceList& list) {
        return list[resource] ? kube::readable(resource, *list[resource]) : "none";
      };
      figures.push_back(fmt::format("{} {} target {}, bounds {} to {}", container.name,
                                    name_of(resource), show(entry->target),
                                    show(entry->lower_bound), show(entry->upper_bound)));
    }
  }
  return figures;
}

}  // namespace

std::string justify(const kube::Vpa& vpa, const sizing::Action& action) {
  auto parts = recommended_for(vpa, action);
  if (auto changes = describe_changes(action); !changes.empty())
    parts.insert(parts.begin(), std::move(changes));
  parts.insert(parts.begin(),
               fmt::format("pod {}, because {}", action.pod->meta.key.name, sizing::why(action)));
  return fmt::to_string(fmt::join(parts, "; "));
}

void note_action(const kube::Vpa& vpa, const sizing::Action& action) {
  tracing::decided(action.method == sizing::UpdateMethod::eviction ? "Evict" : "Resize",
                   justify(vpa, action));
}

void note_outcome(const sizing::Action& action, const sizing::Outcome& outcome) {
  const bool is_eviction = action.method == sizing::UpdateMethod::eviction;
  const auto pod = fmt::format("pod {}", action.pod->meta.key.name);
  if (outcome.type == sizing::Outcome::Type::accepted) {
    tracing::decided(is_eviction ? "EvictedPod" : "ResizedPod", pod);
    return;
  }
  tracing::failed(is_eviction ? "EvictionFailed" : "ResizeFailed",
                  fmt::format("{}: {}", pod, sizing::text_of(*outcome.cause).cause));
}

void note_refusal(bool webhook_has_failed) {
  tracing::failed("EvictionRefused",
                  webhook_has_failed
                      ? "a dry run did not get through the webhook"
                      : "evictions are paused, because replacements did not get their new size");
}

}  // namespace plumb::actors
