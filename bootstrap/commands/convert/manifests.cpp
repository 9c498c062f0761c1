#include "bootstrap/commands/convert/manifests.hpp"

#include "kube/api/json.hpp"
#include "kube/api/yaml.hpp"

namespace plumb::cli::convert {
namespace {

using kube::Json;

/// As the kubelet does it: `$(NAME)` stays as it is unless the variable is defined.
std::string with_variables(std::string_view word, const TextByName& environment) {
  constexpr std::size_t longest_word = std::size_t{128} * 1024;
  std::string filled;
  for (auto start = word.find("$("); start != std::string_view::npos; start = word.find("$(")) {
    const auto end = word.find(')', start);
    if (end == std::string_view::npos || filled.size() > longest_word) break;
    const auto value = environment.find(word.substr(start + 2, end - start - 2));
    filled += word.substr(0, value == environment.end() ? end + 1 : start);
    if (value != environment.end()) filled += value->second;
    word.remove_prefix(end + 1);
  }
  return filled.append(word);
}

ManifestContainer read_container(const Json& json, const TextByName& volumes, const Name& ns) {
  ManifestContainer container{.name = json["name"].str(),
                              .image = json["image"].str(),
                              .resources = json["resources"].requirements()};
  for (const auto variable : json["env"].items()) {
    if (const auto value = variable["value"]) {
      container.environment[variable["name"].str()] = value.str();
    } else if (variable["valueFrom"]["fieldRef"]["fieldPath"].text() == "metadata.namespace") {
      container.environment[variable["name"].str()] = ns.str();
    }
  }
  for (const auto* const part : {"command", "args"}) {
    for (const auto word : json[part].items())
      container.words.push_back(with_variables(word.text(), container.environment));
  }
  for (const auto mount : json["volumeMounts"].items()) {
    if (const auto volume = volumes.find(mount["name"].text()); volume != volumes.end())
      container.mounted[mount["mountPath"].str()] = volume->second;
  }
  return container;
}

void read_object(const Json& object, Manifests& into) {
  const auto kind = object["kind"].text();
  const auto metadata = object["metadata"];
  const kube::ObjectKey key{metadata["namespace"].name(), metadata["name"].name()};
  if (kind == "ConfigMap") {
    TextByName data;
    for (const auto entry : object["data"].fields()) data.emplace(entry.key(), entry.text());
    into.config_maps.push_back({key, std::move(data)});
  }
  constexpr std::array<std::string_view, 5> with_pods{"Pod", "Deployment", "DaemonSet",
                                                      "ReplicaSet", "StatefulSet"};
  if (std::ranges::count(with_pods, kind) == 0) return;
  const auto spec = kind == "Pod" ? object["spec"] : object["spec"]["template"]["spec"];
  TextByName volumes;
  for (const auto volume : spec["volumes"].items()) {
    if (const auto map = volume["configMap"]) volumes[volume["name"].str()] = map["name"].str();
  }
  ManifestWorkload workload{std::string{kind}, key, metadata.controller()};
  for (const auto container : spec["containers"].items())
    workload.containers.push_back(read_container(container, volumes, key.ns));
  into.workloads.push_back(std::move(workload));
}

/// A configuration of cpvpa has no kind, though it may have a container of that name.
bool is_configuration(const Json& document) {
  const auto kind = document["kind"];
  return kind.is_object() || kind.text() == "NannyConfiguration" ||
         (!kind && !document["apiVersion"] && !document["metadata"]);
}

void read_document(const Json& document, std::string_view text, std::string_view place,
                   Manifests& into) {
  if (!document) return;
  if (!document.is_object()) document.reject("expected a manifest or a configuration");
  if (is_configuration(document)) {
    into.configurations.emplace_back(text);
    return;
  }
  if (!document["kind"]) document.reject("the object has no kind");
  if (!document["kind"].text().ends_with("List")) {
    read_object(document, into);
    return;
  }
  for (int number = 0; const auto item : document["items"].items()) {
    try {
      ++number;
      read_object(item, into);
    } catch (const kube::DecodeError& error) {
      into.errors.push_back({fmt::format("{}, item {}: {}", place, number, error.what())});
    }
  }
}

/// yaml-cpp refuses some of JSON's escapes.
Result<std::string> json_in(const kube::YamlDocument& document) {
  if (kube::read_json(document.text, [](const Json&) {})) return document.text;
  return kube::yaml_to_json(document.text, {.first_line = document.first_line});
}

}  // namespace

void Manifests::add(std::string_view file, std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    errors.push_back({fmt::format("{} is not text in UTF-8; save it in that encoding", file)});
    return;
  }
  for (const auto& document : kube::split_yaml(text)) {
    const auto place = document.first_line == 1
                           ? std::string{file}
                           : fmt::format("{}, document at line {}", file, document.first_line);
    const auto read = json_in(document).and_then([&](const std::string& json) {
      return kube::read_json(
          json, [&](const Json& root) { read_document(root, document.text, place, *this); });
    });
    if (!read) errors.push_back({fmt::format("{}: {}", place, read.error().message)});
  }
}

const ManifestWorkload* Manifests::workload(std::string_view kind,
                                            const kube::ObjectKey& key) const {
  const auto found = std::ranges::find_if(workloads, [&](const ManifestWorkload& one) {
    return one.kind == kind && may_be(one.key, key.ns, key.name.view());
  });
  return found == workloads.end() ? nullptr : &*found;
}

}  // namespace plumb::cli::convert
