#include "kube/api/hpa.hpp"

#include "kube/base/json.hpp"

namespace plumb::kube {

Hpa decode_hpa(const Json& object) {
  const auto target = object["spec"]["scaleTargetRef"];
  Hpa hpa{
      decode_metadata(object["metadata"]),
      ObjectRef::from(target["apiVersion"].text(), target["kind"].text(), target["name"].text())};
  for (const auto metric : object["spec"]["metrics"].items()) {
    const auto source = metric["resource"] ? metric["resource"] : metric["containerResource"];
    const auto resource = resource_named(source["name"].text());
    if (resource && source["target"]["averageUtilization"]) {
      hpa.utilizations.push_back({*resource, source["container"].name()});
    }
  }
  return hpa;
}

}  // namespace plumb::kube
