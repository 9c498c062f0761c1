#pragma once

#include "kube/api/pod_patch.hpp"

namespace plumb::kube {

/// As a container's `resources`, with both lists even if they are empty.
std::string encode_requirements(const Requirements& resources);

/// Marks a container as boosted, and saves the resources that it had before.
Annotation boost_annotation(const Name& container, const Requirements& saved);

bool is_boosted(const Pod& pod, const Name& container);

/// Nothing if the container has no boost annotation, or an unreadable one.
std::optional<Requirements> saved_resources(const Pod& pod, const Name& container);

}  // namespace plumb::kube
