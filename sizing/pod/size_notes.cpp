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
      " request kept below its limit to keep the QoS class"};
  return fmt::format("{}{}", name_of(resource), endings.at(static_cast<std::size_t>(note)));
}

}  // namespace plumb::sizing
