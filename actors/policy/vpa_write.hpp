#pragma once

#include "kube/client/request.hpp"
#include "sizing/policy/premise.hpp"

namespace plumb::actors {

/// One VPA of a policy to create, update or remove, without I/O.
struct VpaWrite {
  /// Absent to remove.
  std::optional<kube::PolicyVpa> wanted;
  /// Null to create.
  kube::VpaPtr stored;
  /// What the API server must confirm before a removal.
  std::vector<sizing::Premise> premises;

  kube::ObjectKey key() const { return stored ? stored->meta.key : wanted->key(); }
  std::string_view verb() const;
  /// The policy that wants the VPA, or that it has been from.
  Name policy() const;

  /// An update or a removal conflicts if the VPA has changed, so it never reaches one that has lost
  /// Plumb's label.
  kube::Request request() const;

  /// Whether the same request would be sent for both.
  bool repeats(const VpaWrite& other) const {
    return stored == other.stored && wants_same_as(other);
  }
  bool wants_same_as(const VpaWrite& other) const;
};

/// A consistent list of the premise's objects.
kube::Request request_for(const sizing::Premise& premise);

/// False too if the body is no list.
bool confirms(std::string_view list, const sizing::Premise& premise);

}  // namespace plumb::actors
