#pragma once

#include "cli/export/size_change.hpp"
#include "cli/export/yaml_editor.hpp"

// Reads objects that no API server has checked, so any field may have any type.
namespace plumb::cli::exporting {

/// Where the objects in a document are: at its root, or among the items of a list.
std::vector<YamlPath> objects_in(const Tree& document);

kube::ObjectRef ref_of(const Tree& object);

/// Where a workload's object has the `resources` of each container, or would have.
std::map<Name, YamlPath> resources_paths(const Tree& object, const kube::Kind& kind);

/// `changes_to`, for the containers in the object. Also fails on a value that is no quantity.
Result<QuantityChanges> changes_in(const Tree& object, const Workload& workload,
                                   double least_share);

/// `requests.cpu`
YamlPath path_of(kube::SizeField field);

}  // namespace plumb::cli::exporting
