#include "sizing/recommender/forgetting.hpp"

namespace plumb::sizing {
namespace {

bool began_before(Time time, const kube::SavedHistory& saved) {
  const auto is_earlier = [&](Time other) { return other != Time{} && other < time; };
  const auto& floor = saved.safeguards.oom_floor;
  return is_earlier(saved.first_sample.value_or(Time{})) || (floor && is_earlier(floor->since)) ||
         (saved.evidence && is_earlier(saved.evidence->first));
}

}  // namespace

kube::CheckpointPtr without_usage_before(Time time, const kube::CheckpointPtr& checkpoint) {
  if (!checkpoint || !began_before(time, checkpoint->history)) return checkpoint;
  const auto& saved = checkpoint->history;
  auto emptied = *checkpoint;
  emptied.history = {
      .saved_at = saved.saved_at,
      .safeguards = {.rooms = saved.safeguards.rooms, .placement = saved.safeguards.placement},
      .target = saved.target,
      .sizes = saved.sizes};
  return std::make_shared<const kube::Checkpoint>(std::move(emptied));
}

VpaViewPtr without_usage_before(Time time, const VpaViewPtr& view) {
  if (time == Time{}) return view;
  std::shared_ptr<VpaView> copy;
  for (const auto list : {&VpaView::checkpoints, &VpaView::earlier_checkpoints}) {
    for (std::size_t index = 0; const auto& checkpoint : (*view).*list) {
      // An earlier target's history is copied away as it is.
      if (checkpoint->is_about(view->vpa->spec.target) && began_before(time, checkpoint->history)) {
        if (!copy) copy = std::make_shared<VpaView>(*view);
        ((*copy).*list)[index] = without_usage_before(time, checkpoint);
      }
      ++index;
    }
  }
  return copy ? copy : view;
}

}  // namespace plumb::sizing
