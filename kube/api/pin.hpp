#pragma once

#include <map>

#include "kube/api/command_record.hpp"
#include "kube/api/sizes.hpp"

namespace plumb::kube {

inline constexpr std::string_view pin_annotation = "plumb.vpa/pin";

/// A size that a person has chosen for running and new pods.
struct Pin {
  /// A resource that is unset is not pinned. A request of zero leaves it as the template has it.
  std::map<Name, PerResource<std::optional<Allocation>>> containers;
  std::optional<Time> until;
  CommandRecord asked;

  bool lasts_at(Time now) const { return !until || now < *until; }
  std::optional<Allocation> size_of(const Name& container, Resource resource) const;

  /// With zeros for what is not pinned.
  Sizes sizes() const;

  bool operator==(const Pin&) const = default;
};

std::string encode_pin(const Pin& pin);
Result<Pin> parse_pin(std::string_view text);

}  // namespace plumb::kube
