#include "kube/api/pod_patch.hpp"

#include <algorithm>

#include <fmt/compile.h>

#include "kube/api/encode.hpp"

namespace plumb::kube {
namespace {

/// Writes operations as text. A tree of JSON values would cost more than the rest of a review.
class PatchWriter {
 public:
  void add(std::string_view path, std::string_view json) { write("add", path, json); }
  void test(std::string_view path, std::string_view json) { write("test", path, json); }
  void remove(std::string_view path) { write("remove", path, ""); }

  std::string finish() && { return std::move(text_ += ']'); }

 private:
  /// `path` must need no escaping in a JSON string. No view may be null: fmt passes it to memcpy.
  void write(std::string_view op, std::string_view path, std::string_view json) {
    if (text_.size() > 1) text_ += ',';
    text_ += fmt::format(FMT_COMPILE(R"({{"op":"{}","path":"{}"{}{}}})"), op, path,
                         json.empty() ? "" : R"(,"value":)", json);
  }

  std::string text_ = "[";
};

std::string annotation_path(std::string_view key) {
  std::string pointer = "/metadata/annotations/";
  for (const char c : key) {
    if (c == '~' || c == '/') {
      pointer += c == '~' ? "~0" : "~1";
    } else {
      pointer += c;
    }
  }
  const auto quoted = to_text(pointer);
  return quoted.substr(1, quoted.size() - 2);
}

std::string resources_path(const Pod& pod, std::size_t index) {
  const auto apps = static_cast<std::size_t>(
      std::ranges::count(pod.containers, ContainerRole::app, &Container::role));
  return index < apps ? fmt::format(FMT_COMPILE("/spec/containers/{}/resources"), index)
                      : fmt::format("/spec/initContainers/{}/resources", index - apps);
}

void write_list(PatchWriter& patch, const std::string& path, const ResourceList& values,
                bool exists) {
  if (values == ResourceList{}) return;
  if (!exists) patch.add(path, "{}");
  for (const auto resource : all_resources) {
    if (!values[resource]) continue;
    patch.add(fmt::format(FMT_COMPILE("{}/{}"), path, name_of(resource)),
              '"' + values[resource]->str() + '"');
  }
}

void write_changes(PatchWriter& patch, const Pod& pod, std::span<const ContainerChange> changes) {
  for (const auto& [index, resources] : changes) {
    if (resources == Requirements{}) continue;
    const auto& declared = pod.containers.at(index).declared;
    const auto path = resources_path(pod, index);
    if (!declared.resources) patch.add(path, "{}");
    write_list(patch, path + "/requests", resources.requests, declared.requests);
    write_list(patch, path + "/limits", resources.limits, declared.limits);
  }
}

void write_removals(PatchWriter& patch, const Pod& pod, std::span<const ContainerChange> removals) {
  for (const auto& [index, resources] : removals) {
    const auto path = resources_path(pod, index);
    for (const auto resource : all_resources) {
      if (resources.requests[resource])
        patch.remove(fmt::format("{}/requests/{}", path, name_of(resource)));
      if (resources.limits[resource])
        patch.remove(fmt::format("{}/limits/{}", path, name_of(resource)));
    }
  }
}

}  // namespace

Pod after_changes(Pod pod, std::span<const ContainerChange> changes) {
  for (const auto& [index, resources] : changes) {
    auto& spec = pod.containers.edit().at(index).spec;
    for (const auto resource : all_resources) {
      if (resources.requests[resource]) spec.requests[resource] = resources.requests[resource];
      if (resources.limits[resource]) spec.limits[resource] = resources.limits[resource];
    }
  }
  return pod;
}

Pod after_patch(Pod pod, const PodPatch& patch) {
  pod = after_changes(std::move(pod), patch.changes);
  for (const auto& [index, resources] : patch.removals) {
    auto& spec = pod.containers.edit().at(index).spec;
    for (const auto resource : all_resources) {
      if (resources.requests[resource]) spec.requests[resource].reset();
      if (resources.limits[resource]) spec.limits[resource].reset();
    }
  }
  return pod;
}

std::string encode_admission_patch(const Pod& pod, const PodPatch& patch) {
  PatchWriter writer;
  if (!pod.has_annotations && !patch.annotations.empty()) writer.add("/metadata/annotations", "{}");
  write_changes(writer, pod, patch.changes);
  write_removals(writer, pod, patch.removals);
  for (const auto& key : patch.removed_annotations) {
    // Removing what is absent would get the pod refused.
    writer.add(annotation_path(key), R"("")");
    writer.remove(annotation_path(key));
  }
  for (const auto& [key, value] : patch.annotations) {
    writer.add(annotation_path(key), to_text(value));
  }
  return std::move(writer).finish();
}

std::string encode_resize(const Pod& pod, std::span<const ContainerChange> changes) {
  PatchWriter writer;
  writer.test("/metadata/uid", to_text(pod.meta.uid.view()));
  // A pod that is not Ready is resized outside the budget, so it must not have become Ready since.
  if (!pod.ready_since && !pod.meta.version.empty())
    writer.add("/metadata/resourceVersion", to_text(pod.meta.version));
  write_changes(writer, pod, changes);
  return std::move(writer).finish();
}

std::string encode_resize_annotations(const Pod& pod, std::span<const Name> remove) {
  nlohmann::json annotations{{"vpaInPlaceUpdated", "true"}};
  for (const auto& key : remove) annotations[key.str()] = nullptr;
  // A UID cannot be changed, so the API server refuses a patch that states another.
  return to_text({{"metadata", {{"uid", pod.meta.uid.view()}, {"annotations", annotations}}}});
}

}  // namespace plumb::kube
