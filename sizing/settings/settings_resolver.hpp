#pragma once

#include <unordered_map>

#include "sizing/settings/vpa_settings.hpp"

namespace plumb::sizing {

/// Without the fields whose feature gate is off.
kube::VpaSpec with_gates_applied(kube::VpaSpec spec, const FeatureGates& gates);

/// Resolves the settings of each VPA when it changes. VPAs with equal settings share one value.
class SettingsResolver {
 public:
  explicit SettingsResolver(const VpaFlags& flags);

  /// Returns the VPA without the fields whose feature gate is off, so no other code checks a gate.
  /// `previous` is what this returned for the VPA's last version, or null.
  kube::VpaPtr resolve(kube::VpaPtr vpa, const kube::Vpa* previous = nullptr);
  void erase(const kube::ObjectKey& vpa) { non_default_.erase(vpa); }

  /// Never null.
  const VpaSettingsPtr& settings_of(const kube::ObjectKey& vpa) const;
  const VpaFlags& flags() const { return flags_; }

 private:
  VpaSettingsPtr share(VpaSettings settings);

  VpaFlags flags_;
  VpaSettingsPtr defaults_;
  std::vector<std::weak_ptr<const VpaSettings>> recent_;
  std::unordered_map<kube::ObjectKey, VpaSettingsPtr> non_default_;
};

/// Whether two versions of a VPA have the same spec and annotations. Either may be unresolved.
/// Comparing `metadata.generation` is not enough, because an annotation edit does not change it.
bool has_same_configuration(const kube::Vpa& a, const kube::Vpa& b);

}  // namespace plumb::sizing
