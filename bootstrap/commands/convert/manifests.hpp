#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/api/metadata.hpp"
#include "kube/api/resources.hpp"

namespace plumb::cli::convert {

using TextByName = std::map<std::string, std::string, std::less<>>;

struct ManifestContainer {
  std::string name;
  std::string image;
  /// Its command and its arguments, with the variables that the manifest defines filled in.
  std::vector<std::string> words;
  TextByName environment;
  kube::Requirements resources;
  /// The ConfigMap behind each path at which one is mounted.
  TextByName mounted;
};

struct ManifestWorkload {
  std::string kind;
  kube::ObjectKey key;
  std::optional<kube::ObjectRef> controller;
  std::vector<ManifestContainer> containers;
};

struct ManifestConfigMap {
  kube::ObjectKey key;
  TextByName data;
};

/// What the files that a person has handed over hold.
struct Manifests {
  /// Reads YAML or JSON: several documents, Lists, and configuration that is no object.
  void add(std::string_view file, std::string_view text);

  /// Null unless they have it.
  const ManifestWorkload* workload(std::string_view kind, const kube::ObjectKey& key) const;

  std::vector<ManifestWorkload> workloads;
  std::vector<ManifestConfigMap> config_maps;
  std::vector<std::string> configurations;
  /// One for each document that could not be read.
  std::vector<Error> errors;
};

/// An object that names no namespace may be applied to any.
inline bool may_be(const kube::ObjectKey& key, const Name& ns, std::string_view name) {
  return key.name == name && (key.ns == ns || key.ns.empty() || ns.empty());
}

}  // namespace plumb::cli::convert
