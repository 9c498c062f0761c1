#include "bootstrap/commands/frame/kubectl_flags.hpp"

#include "kube/client/curl_transport.hpp"

namespace plumb::cli {

ClusterFlags::ClusterFlags(flags::FlagSet& flags, Namespaces namespaces,
                           std::string_view namespace_help) {
  if (namespaces != Namespaces::none)
    flags.add("namespace", namespace_, namespace_help).letter('n');
  if (namespaces == Namespaces::one_or_all) {
    flags.add("all-namespaces", all_namespaces_, "Every namespace").letter('A');
  }
  flags.add("context", choice_.context, "The kubeconfig's context. If empty, the current one");
  flags.add("kubeconfig", choice_.kubeconfig,
            "Path of a kubeconfig. If empty, those in KUBECONFIG, else ~/.kube/config");
  flags.add("as", user_, "A user to impersonate");
}

Result<Cluster> ClusterFlags::connect(const kube::Surroundings& surroundings) const {
  if (all_namespaces_ && !namespace_.empty()) return fail("-n and -A exclude each other");
  auto endpoint = kube::find_cluster(choice_, surroundings);
  if (!endpoint) return fail(endpoint.error());
  if (!user_.empty()) endpoint->impersonation = {.user = user_};
  const Name ns{namespace_.empty() ? endpoint->default_namespace : namespace_};
  auto transport = kube::connect(std::move(*endpoint), kube::system_clock());
  if (!transport) return fail(transport.error());
  return Cluster{Api{std::move(*transport)}, all_namespaces_ ? Name{} : ns};
}

void add_output_flag(flags::FlagSet& flags, std::string& format,
                     const std::vector<std::string>& formats) {
  format = formats.front();
  flags.add("output", format, fmt::format("One of {}", fmt::join(formats, ", ")))
      .one_of(formats)
      .letter('o');
}

}  // namespace plumb::cli
