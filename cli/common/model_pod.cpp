#include "cli/common/model_pod.hpp"

#include "sizing/decrease/templates.hpp"

namespace plumb::cli {

kube::Requirements requirements_of(const kube::Allocations& size) {
  kube::Requirements resources;
  for (const auto field : kube::size_fields) {
    if (field(size).value <= 0) continue;
    (field.is_request() ? resources.requests : resources.limits)[field.resource] =
        kube::quantity_of(field.resource, field(size));
  }
  return resources;
}

kube::Allocations with_defaults(kube::Allocations size, const sizing::VpaView& view) {
  for (const auto resource : all_resources) {
    auto& [request, limit] = size[resource];
    if (request.value <= 0) request = kube::amount_in(view.limits->default_request, resource);
    if (limit.value <= 0) limit = kube::amount_in(view.limits->default_limit, resource);
  }
  return size;
}

kube::Pod model_pod(const sizing::VpaView& view) {
  if (const auto* const pod = view.newest_pod()) return *pod;
  kube::Pod pod;
  for (const auto& [name, size] : sizing::current_template(view))
    pod.containers.edit().push_back({name, requirements_of(with_defaults(size, view))});
  return pod;
}

}  // namespace plumb::cli
