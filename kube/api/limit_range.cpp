#include "kube/api/limit_range.hpp"

#include "kube/base/json.hpp"

namespace plumb::kube {

LimitRange decode_limit_range(const Json& object) {
  LimitRange range{.meta = decode_metadata(object["metadata"])};
  for (const auto item : object["spec"]["limits"].items()) {
    const auto type = item["type"].text();
    if (type != "Container" && type != "Pod") continue;
    range.items.push_back(
        {type == "Pod" ? LimitRangeItem::Type::pod : LimitRangeItem::Type::container,
         item["min"].resource_list(), item["max"].resource_list(), item["default"].resource_list(),
         item["maxLimitRequestRatio"].resource_list(), item["defaultRequest"].resource_list()});
  }
  return range;
}

}  // namespace plumb::kube
