#include "cli/convert/manifests.hpp"

#include "kube/base/base64.hpp"
#include "kube/base/json.hpp"
#include "kube/base/yaml.hpp"

namespace plumb::cli::convert {
namespace {

using kube::Json;

/// A custom resource may have any type at any path.
Json field_at(Json json, std::initializer_list<std::string_view> path) {
  for (const auto name : path) json = json.is_object() ? json[name] : Json{};
  return json;
}

ManifestVariable read_variable(const Json& json, const Json& pod) {
  ManifestVariable variable{json["name"].str()};
  const auto from = json["valueFrom"];
  const auto field = from["fieldRef"]["fieldPath"].text();
  if (!from) {
    variable.value = json["value"].str();
  } else if (const auto map = from["configMapKeyRef"]) {
    variable.value = DataEntry{DataKind::config_map, map["name"].name(), map["key"].str()};
  } else if (const auto secret = from["secretKeyRef"]) {
    variable.value = DataEntry{DataKind::secret, secret["name"].name(), secret["key"].str()};
  } else if (field == "metadata.namespace") {
    variable.value = ManifestVariable::OwnNamespace{};
  } else if (const auto parts = kube::split(field, "'"); parts.size() == 3) {
    // Such as metadata.labels['app'].
    const auto* const map_name = parts[0] == "metadata.labels[" ? "labels" : "annotations";
    if (const auto value = pod["metadata"][map_name][parts[1]]) variable.value = value.str();
  }
  return variable;
}

ManifestContainer read_container(const Json& json, const Json& pod) {
  ManifestContainer container{.name = json["name"].str(),
                              .image = json["image"].str(),
                              .resources = json["resources"].requirements(),
                              .mounts = decode_mounts(json),
                              .folder = json["workingDir"].str()};
  for (const auto source : json["envFrom"].items()) {
    const auto secret = source["secretRef"];
    container.variable_sources.push_back({secret ? DataKind::secret : DataKind::config_map,
                                          (secret ? secret : source["configMapRef"])["name"].name(),
                                          source["prefix"].str()});
  }
  for (const auto variable : json["env"].items())
    container.variables.push_back(read_variable(variable, pod));
  for (const auto* const part : {"command", "args"}) {
    for (const auto word : json[part].items()) container.words.push_back(word.str());
  }
  return container;
}

/// The pod or the template of a workload of any kind, custom ones included.
Json pod_in(const Json& object, std::string_view kind) {
  constexpr std::array<std::string_view, 4> targets{"Deployment", "DaemonSet", "ReplicaSet",
                                                    "StatefulSet"};
  if (kind == "Pod") return object;
  if (std::ranges::count(targets, kind) > 0) return object["spec"]["template"];
  for (const auto& pod : {field_at(object, {"spec", "template"}), object["template"],
                          field_at(object, {"spec", "jobTemplate", "spec", "template"})}) {
    if (field_at(pod, {"spec", "containers"})) return pod;
  }
  return {};
}

ManifestWorkload read_workload(const Json& pod, ManifestWorkload workload, std::size_t& settings) {
  const auto spec = pod["spec"];
  workload.volumes = decode_volumes(spec);
  for (const auto* const list : {"containers", "initContainers"}) {
    for (const auto container : spec[list].items()) {
      if (container["name"].text().empty()) container.reject("one has no name");
      if (workload.containers.size() == Manifests::most_containers)
        container.reject(fmt::format("there are over {}", Manifests::most_containers));
      for (const auto* const part : {"command", "args", "env", "envFrom", "volumeMounts"})
        settings += container[part].items().size();
      if (settings > Manifests::most_settings) {
        throw kube::DecodeError{fmt::format(
            "the files have over {} arguments, variables and mounts", Manifests::most_settings)};
      }
      workload.containers.push_back(read_container(container, pod));
    }
  }
  return workload;
}

TextByName read_entries(const Json& object, DataKind kind) {
  const bool is_secret = kind == DataKind::secret;
  TextByName entries;
  for (const auto entry : object[is_secret ? "data" : "binaryData"].fields()) {
    // One that is encrypted or a placeholder is of no concern until it is used, and then refused.
    entries[std::string{entry.key()}] = kube::decode_base64(entry.text()).value_or("[not base64");
  }
  for (const auto entry : object[is_secret ? "stringData" : "data"].fields())
    entries[std::string{entry.key()}] = entry.text();
  return entries;
}

/// A configuration of cpvpa has no kind, though it may have a container of that name.
bool is_configuration(const Json& document) {
  const auto kind = document["kind"];
  return kind.is_object() || kind.text() == "NannyConfiguration" ||
         document["apiVersion"].dump().starts_with("\"nannyconfig/") ||
         (!kind && !document["apiVersion"] && !document["metadata"] && !document["items"]);
}

template <class Index>
const typename Index::mapped_type* find_in(const Index& index, std::string_view kind,
                                           const kube::ObjectKey& key) {
  const std::string kind_name{kind};
  auto found = index.find({kind_name, key.name, key.ns});
  // The one without a namespace comes first.
  if (found == index.end()) found = index.lower_bound({kind_name, key.name, Name{}});
  if (found == index.end()) return nullptr;
  const auto& [its_kind, name, ns] = found->first;
  const bool fits = ns == key.ns || ns.empty() || key.ns.empty();
  return its_kind == kind && name == key.name && fits ? &found->second : nullptr;
}

}  // namespace

void Manifests::add(std::string_view file, std::string_view text) {
  if (text.find('\0') != std::string_view::npos) {
    add_error({fmt::format("{} is not text in UTF-8; save it in that encoding", file)});
    return;
  }
  kube::for_each_document(
      text, {.deepest = kube::deepest_json}, [&](const kube::YamlDocument& document) {
        const auto place = document.first_line == 1
                               ? std::string{file}
                               : fmt::format("{}, document at line {}", file, document.first_line);
        const auto read = document.json.and_then([&](const std::string& json) {
          return kube::read_json(
              json, [&](const Json& root) { read_document(root, document.text, place); });
        });
        if (!read) add_error({fmt::format("{}: {}", place, read.error().message)});
      });
}

void Manifests::add_error(Error error) {
  if (errors_.size() < most_errors) {
    errors_.push_back(std::move(error));
  } else if (errors_.size() == most_errors) {
    errors_.push_back({"further documents could not be read either"});
  }
}

void Manifests::read_document(const Json& document, std::string_view text,
                              const std::string& place) {
  if (!document) return;
  if (!document.is_object()) document.reject("expected a manifest or a configuration");
  if (is_configuration(document)) {
    if (document.fields().size() == 0) return;
    if (configurations_.size() < 2) configurations_.emplace_back(text);
  } else if (document["items"]) {
    read_list(document, place);
  } else {
    read_object(document, document["kind"].text());
  }
}

void Manifests::read_list(const Json& list, const std::string& place) {
  // The API server leaves the kind out of the items of a DeploymentList.
  auto item_kind = list["kind"].text();
  item_kind = item_kind.ends_with("List") ? item_kind.substr(0, item_kind.size() - 4) : "";
  std::vector<std::pair<Json, std::string_view>> lists{{list, item_kind}};
  for (std::size_t next = 0, number = 0; next < lists.size(); ++next) {
    const auto [items, usual_kind] = lists[next];
    for (const auto item : items["items"].items()) {
      try {
        ++number;
        const auto kind = item["kind"] ? item["kind"].text() : usual_kind;
        if (kind.ends_with("List") && item["items"].items().size() > 0) {
          lists.emplace_back(item, kind.substr(0, kind.size() - 4));
        } else {
          read_object(item, kind);
        }
      } catch (const kube::DecodeError& error) {
        add_error({fmt::format("{}, item {}: {}", place, number, error.what())});
        if (errors_.size() > most_errors) return;
      }
    }
  }
}

void Manifests::read_object(const Json& object, std::string_view kind) {
  if (kind.empty()) throw kube::DecodeError{"the object has no kind"};
  const auto metadata = object["metadata"];
  const kube::ObjectKey key{metadata["namespace"].name(), metadata["name"].name()};
  try {
    if (kind == "ConfigMap" || kind == "Secret") {
      auto entries =
          read_entries(object, kind == "Secret" ? DataKind::secret : DataKind::config_map);
      data_[{std::string{kind}, key.name, key.ns}] = {key, std::move(entries)};
    } else if (const auto pod = pod_in(object, kind)) {
      workloads_.push_back(read_workload(
          pod, {std::string{kind}, key, kube::decode_controller(metadata)}, settings_));
      workload_places_[{std::string{kind}, key.name, key.ns}] = workloads_.size() - 1;
    }
  } catch (const kube::DecodeError& error) {
    throw kube::DecodeError{fmt::format("{} {}: {}", kind, key.name, error.what())};
  }
}

const ManifestWorkload* Manifests::workload(std::string_view kind,
                                            const kube::ObjectKey& key) const {
  const auto* const place = find_in(workload_places_, kind, key);
  return place ? &workloads_[*place] : nullptr;
}

const ManifestData* Manifests::data(DataKind kind, const kube::ObjectKey& key) const {
  return find_in(data_, name_of(kind), key);
}

std::size_t Manifests::count_namespaces_with(DataKind kind, const Name& name) const {
  const std::string kind_name{name_of(kind)};
  std::size_t count = 0;
  for (auto at = data_.lower_bound({kind_name, name, Name{}});
       count < 2 && at != data_.end() && std::get<0>(at->first) == kind_name &&
       at->second.key.name == name;
       ++at) {
    ++count;
  }
  return count;
}

std::vector<const ManifestData*> Manifests::config_maps() const {
  std::vector<const ManifestData*> maps;
  for (const auto& [place, one] : data_) {
    if (std::get<0>(place) == name_of(DataKind::config_map)) maps.push_back(&one);
  }
  return maps;
}

}  // namespace plumb::cli::convert
