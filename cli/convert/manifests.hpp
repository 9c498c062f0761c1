#pragma once

#include <map>
#include <string>
#include <variant>
#include <vector>

#include "cli/common/container_spec.hpp"
#include "kube/api/metadata.hpp"
#include "kube/base/resources.hpp"

namespace plumb::cli::convert {

struct ManifestVariable {
  /// Known only in a running pod.
  struct Unknown {};
  /// A `fieldRef` to the pod's namespace.
  struct OwnNamespace {};

  std::string name;
  /// Text may refer to earlier variables.
  std::variant<Unknown, OwnNamespace, std::string, DataEntry> value;
};

/// An entry of `envFrom`.
struct ManifestVariables {
  DataKind kind;
  Name object;
  std::string prefix;
};

struct ManifestContainer {
  std::string name;
  std::string image;
  /// Its command and its arguments, as they are written.
  std::vector<std::string> words;
  std::vector<ManifestVariables> variable_sources;
  std::vector<ManifestVariable> variables;
  kube::Requirements resources;
  std::vector<VolumeMount> mounts;
  /// Its `workingDir`.
  std::string folder;
};

struct ManifestWorkload {
  std::string kind;
  kube::ObjectKey key;
  std::optional<kube::ObjectRef> controller;
  /// Init containers too.
  std::vector<ManifestContainer> containers;
  PodVolumes volumes;
};

/// A ConfigMap or a Secret.
struct ManifestData {
  kube::ObjectKey key;
  TextByName entries;
};

/// The objects in the input files.
class Manifests {
 public:
  static constexpr std::size_t most_containers = 1000;
  /// Arguments, variables and mounts, in all.
  static constexpr std::size_t most_settings = 1'000'000;
  static constexpr std::size_t most_errors = 100;

  /// Reads what kubectl reads, and configuration that is no object.
  void add(std::string_view file, std::string_view text);
  void add_error(Error error);

  /// Both return null if there is no such object. An object without a namespace matches any
  /// namespace. If an object is given twice, the last one is used, as with `kubectl apply`.
  const ManifestWorkload* workload(std::string_view kind, const kube::ObjectKey& key) const;
  const ManifestData* data(DataKind kind, const kube::ObjectKey& key) const;

  /// How many namespaces have an object of this name. It stops counting at 2.
  std::size_t count_namespaces_with(DataKind kind, const Name& name) const;

  const std::vector<ManifestWorkload>& workloads() const { return workloads_; }
  std::vector<const ManifestData*> config_maps() const;
  /// The first two, though only one can be used.
  const std::vector<std::string>& configurations() const { return configurations_; }
  /// One for each document that could not be read.
  const std::vector<Error>& errors() const { return errors_; }

 private:
  /// By kind, name and namespace.
  template <class T>
  using Index = std::map<std::tuple<std::string, Name, Name>, T>;

  void read_document(const kube::Json& document, std::string_view text, const std::string& place);
  void read_object(const kube::Json& object, std::string_view kind);
  void read_list(const kube::Json& list, const std::string& place);

  std::vector<ManifestWorkload> workloads_;
  Index<std::size_t> workload_places_;
  Index<ManifestData> data_;
  std::vector<std::string> configurations_;
  std::vector<Error> errors_;
  std::size_t settings_ = 0;
};

}  // namespace plumb::cli::convert
