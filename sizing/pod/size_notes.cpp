#include "sizing/pod/size_notes.hpp"

namespace plumb::sizing {

std::string describe(Resource resource, SizeNote note) {
  constexpr std::array<std::string_view, all_size_notes.size()> endings{
      " capped to fit Min in container LimitRange",
      " capped to fit Max in container LimitRange",
      " capped to minAllowed",
      " capped to maxAllowed",
      " capped to container limit",
      ": limit NOT set since originalLimit is nil or 0",
      ": limit NOT set since recommendedRequest is nil or 0",
      ": failed to keep limit to request ratio; capping limit to int64",
      " scaled to fit pod LimitRange",
      " request kept below its limit to keep the QoS class",
      " not lowered until there is enough history",
      " not lowered until the pod's usage has been read",
      " kept at the proven size until a trial has passed",
      " at the size on trial",
      " kept for what this pod used in the last hour",
      " kept for what the pods used in the last hour",
      " kept for the declared heap",
      " limit kept because the heap is a share of it",
      " limit kept above the peak of the last 8 days",
      " kept for 24h at the template's raised value",
      " kept at the size from before a rolled back decrease",
      " raised because the pod was near its limit",
      " kept at the template's value, because no rule raises it ahead of a surge",
      " not lowered until both the usage and the size of the cluster are known",
      " sized for the HorizontalPodAutoscaler",
      " left alone for the HorizontalPodAutoscaler",
      " not lowered until the demand of all pods has enough history",
      " limit kept so that the HorizontalPodAutoscaler can scale out",
      " limit not lowered because of its rule",
      " limit follows its rule only in new pods, because a resize cannot remove a limit or change "
      "the QoS class",
      " limit does not follow its rule, because a LimitRange or the pod's own limit forbids that",
      " not lowered outside the decrease windows",
      " pinned",
      " kept at the size in force while updates are paused"};
  return fmt::format("{}{}", name_of(resource), endings.at(static_cast<std::size_t>(note)));
}

}  // namespace plumb::sizing
