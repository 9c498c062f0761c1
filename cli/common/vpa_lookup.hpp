#pragma once

#include "cli/common/find_vpa.hpp"
#include "cli/common/kubectl_flags.hpp"
#include "cli/common/snapshot.hpp"

namespace plumb::cli {

struct FoundVpa {
  sizing::VpaViewPtr view;
  /// Those of the namespace that have no controller.
  std::vector<kube::ObjectRef> workloads;
  std::vector<kube::QuotaPtr> quotas;
  std::vector<Gap> gaps;
};

/// Reads the namespace, and finds the VPA that a command's argument means. It needs no RBAC outside
/// the namespace. If the name is in another one that the caller may read, the error says so.
Result<FoundVpa> look_up_vpa(Api& api, Console& console, const ResourceArg& arg, const Name& ns,
                             const sizing::VpaFlags& flags = {.gates = {true, true, true}});

/// In the order of their keys. An empty `ns` means every namespace.
ApiResult<std::vector<kube::Vpa>> list_vpas(Api& api, const Name& ns);

/// `the namespace a`, `the namespaces a, b`, or the first few and `more`.
std::string namespaces_of(std::span<const kube::Vpa> vpas);

/// `VPA shop/web (Deployment/web)`
std::string vpa_phrase(const kube::Vpa& vpa);

}  // namespace plumb::cli
