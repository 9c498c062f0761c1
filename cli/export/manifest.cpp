#include "cli/export/manifest.hpp"

#include "cli/common/size_patch.hpp"

namespace plumb::cli::exporting {

std::vector<YamlPath> objects_in(const Tree& document) {
  const auto& items = tree_at(document, {"items"});
  if (!text_at(document, {"kind"}).ends_with("List") || !items.is_array()) return {YamlPath{}};
  std::vector<YamlPath> paths;
  paths.reserve(items.size());
  for (std::size_t index = 0; index < items.size(); ++index)
    paths.push_back({"items", fmt::to_string(index)});
  return paths;
}

kube::ObjectRef ref_of(const Tree& object) {
  return kube::ObjectRef::from(text_at(object, {"apiVersion"}), text_at(object, {"kind"}),
                               text_at(object, {"metadata", "name"}));
}

std::map<Name, YamlPath> resources_paths(const Tree& object, const kube::Kind& kind) {
  std::map<Name, YamlPath> paths;
  for (const auto role : {kube::ContainerRole::app, kube::ContainerRole::sidecar}) {
    const auto list = path_of(template_pointer(kind) / "spec" / list_of(role));
    const auto& containers = tree_at(object, list);
    for (std::size_t index = 0; containers.is_array() && index < containers.size(); ++index) {
      paths.emplace(Name{text_at(containers[index], {"name"})},
                    list + YamlPath{fmt::to_string(index), "resources"});
    }
  }
  return paths;
}

Result<QuantityChanges> changes_in(const Tree& object, const Workload& workload,
                                   double least_share) {
  StatedResources stated;
  for (const auto& [container, path] : resources_paths(object, workload.kind())) {
    if (!workload.sizes.has(container)) continue;
    auto& [requests, limits] = stated[container];
    for (const auto field : kube::size_fields) {
      const auto text = text_at(object, path + path_of(field));
      if (text.empty()) continue;
      const auto quantity = kube::Quantity::parse(kube::trim(text));
      if (!quantity) {
        return fail("{} of container {} is {:?}, which is not a quantity", dotted(path_of(field)),
                    container, text);
      }
      (field.is_request() ? requests : limits)[field.resource] = *quantity;
    }
  }
  return changes_to(stated, workload, least_share);
}

YamlPath path_of(kube::SizeField field) {
  return {field.is_request() ? "requests" : "limits", std::string{name_of(field.resource)}};
}

}  // namespace plumb::cli::exporting
