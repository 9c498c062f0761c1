#pragma once

#include <map>
#include <string>
#include <vector>

#include "kube/base/name.hpp"

namespace plumb::kube {
class Json;
}

// What a container will find when it runs, as far as its pod's spec says.
namespace plumb::cli {

using TextByName = std::map<std::string, std::string, std::less<>>;

/// Expands variables as the kubelet does: `$(NAME)` stays unless the variable is defined, and `$$`
/// becomes `$`. Expansion stops at 128 KiB, which is more than Linux passes to a program.
std::string with_variables(std::string_view text, const TextByName& variables);

enum class DataKind : std::uint8_t { config_map, secret };

constexpr std::string_view name_of(DataKind kind) {
  return kind == DataKind::secret ? "Secret" : "ConfigMap";
}

/// One entry of a ConfigMap or a Secret in the pod's namespace.
struct DataEntry {
  DataKind kind = DataKind::config_map;
  Name object;
  std::string key;
};

struct PodVolume {
  struct Source {
    DataKind kind;
    Name object;
    /// From `items`: the key behind each path. If empty, each key is a file of its name.
    TextByName keys;
  };

  /// Several if it is projected.
  std::vector<Source> sources;
  /// Such as `hostPath`, if it has files of another origin.
  std::string other_type;
};

using PodVolumes = std::map<std::string, PodVolume, std::less<>>;

struct VolumeMount {
  std::string volume;
  std::string path;
  std::string sub_path;
  /// It is a `subPathExpr`.
  bool has_variables = false;
};

/// Both throw `DecodeError`.
PodVolumes decode_volumes(const kube::Json& pod_spec);
std::vector<VolumeMount> decode_mounts(const kube::Json& container);

struct FileOrigin {
  /// The file is the last of these entries that exists. Empty if no volume provides the file.
  std::vector<DataEntry> entries;
  /// Set if the spec cannot say what is in the file: `the hostPath volume config`.
  std::string unknown;
};

/// The deepest mount that holds the file hides the others. `file` is absolute.
FileOrigin origin_of(std::string_view file, const std::vector<VolumeMount>& mounts,
                     const PodVolumes& volumes, const TextByName& variables);

}  // namespace plumb::cli
