#include "sizing/settings/settings_resolver.hpp"

#include "sizing/settings/annotations.hpp"

namespace plumb::sizing {

kube::VpaSpec with_gates_applied(kube::VpaSpec spec, const FeatureGates& gates) {
  spec.sizes_all_sidecars |= gates.native_sidecars;
  if (!gates.cpu_startup_boost) spec.boost.reset();
  if (!gates.per_vpa_config) spec.evict_after_oom.reset();
  for (auto& policy : spec.policies) {
    if (!gates.cpu_startup_boost) policy.boost.reset();
    if (!gates.per_vpa_config) policy.overrides = {};
  }
  return spec;
}

SettingsResolver::SettingsResolver(const VpaFlags& flags)
    : flags_(flags), defaults_(std::make_shared<const VpaSettings>(read_annotations({}, flags))) {}

kube::VpaPtr SettingsResolver::resolve(kube::VpaPtr vpa, const kube::Vpa* previous) {
  if (auto spec = with_gates_applied(vpa->spec, flags_.gates); spec != vpa->spec) {
    auto effective = *vpa;
    effective.spec = std::move(spec);
    vpa = std::make_shared<const kube::Vpa>(std::move(effective));
  }
  // Most new versions differ only in their status.
  if (previous && previous->spec == vpa->spec && previous->annotations == vpa->annotations)
    return vpa;
  auto settings = read_annotations(vpa->annotations, flags_);
  settings.updater.is_mode_disabled =
      vpa->spec.mode() == kube::UpdateMode::in_place && !flags_.gates.in_place;
  erase(vpa->meta.key);
  if (settings != *defaults_) non_default_[vpa->meta.key] = share(std::move(settings));
  return vpa;
}

VpaSettingsPtr SettingsResolver::share(VpaSettings settings) {
  constexpr std::size_t most_recent = 16;
  for (const auto& recent : recent_) {
    if (auto shared = recent.lock(); shared && *shared == settings) return shared;
  }
  if (recent_.size() == most_recent) recent_.erase(recent_.begin());
  auto shared = std::make_shared<const VpaSettings>(std::move(settings));
  recent_.emplace_back(shared);
  return shared;
}

const VpaSettingsPtr& SettingsResolver::settings_of(const kube::ObjectKey& vpa) const {
  const auto found = non_default_.find(vpa);
  return found == non_default_.end() ? defaults_ : found->second;
}

bool has_same_configuration(const kube::Vpa& a, const kube::Vpa& b) {
  return a.meta.generation == b.meta.generation && a.annotations == b.annotations;
}

}  // namespace plumb::sizing
