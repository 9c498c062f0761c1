#pragma once

#include "cli/convert/old_tool.hpp"

namespace plumb::cli::convert {

/// Finds the flags and the configuration of one instance of an old tool. Throws `Unconvertible` if
/// it cannot determine something, instead of assuming that it is absent.
class InstallationFinder {
 public:
  /// The flags that are `given` win over those in a manifest.
  InstallationFinder(const OldTool& tool, const Manifests& manifests, const TextByName& given)
      : tool_(tool), manifests_(manifests), given_(given) {}

  bool runs_tool(const ManifestContainer& container) const;

  Installation in_container(const ManifestWorkload& host, const ManifestContainer& container);
  Installation from_flags() const;

 private:
  struct Environment {
    /// One whose value is not known has the value `$(NAME)`.
    TextByName variables;
    /// Some `envFrom` is not among the files, so any variable may be set.
    bool is_partial = false;
  };

  Environment environment_of(const ManifestContainer& container, const Name& ns);
  std::string value_of(const ManifestVariable& variable, const TextByName& earlier,
                       const Name& ns) const;
  void read_mounted(Installation& found, const FileOrigin& origin, const Name& ns);
  void read_unmounted(Installation& found) const;
  std::optional<std::string> given_configuration() const;
  std::string configuration_path(const TextByName& flags) const;
  const ManifestData* data_named(DataKind kind, const kube::ObjectKey& key) const;
  /// Limits the total size of expanded text. Variables and shared configurations can make a small
  /// file expand enormously.
  std::string charged(std::string text);
  void charge(std::size_t bytes);

  const OldTool& tool_;
  const Manifests& manifests_;
  const TextByName& given_;
  std::size_t spent_ = 0;
};

}  // namespace plumb::cli::convert
