#include "cli/common/kubectl_flags.hpp"

#include "kube/base/url.hpp"
#include "kube/base/valid_names.hpp"
#include "kube/client/curl_transport.hpp"

namespace plumb::cli {

std::string Cluster::name() const {
  if (!endpoint.name.empty()) return endpoint.name;
  return kube::Url::parse(endpoint.server).map(&kube::Url::host_and_port).value_or("");
}

ClusterFlags::ClusterFlags(flags::FlagSet& flags, Namespaces namespaces,
                           std::string_view namespace_help) {
  flags.add("namespace", namespace_, namespace_help).letter('n');
  if (namespaces == Namespaces::one_or_all) {
    flags.add("all-namespaces", all_namespaces_, "Every namespace").letter('A');
  }
  flags.add("context", choice_.context, "The kubeconfig's context. If empty, the current one");
  flags.add("kubeconfig", choice_.kubeconfig,
            "Path of a kubeconfig. If empty, those in KUBECONFIG, else ~/.kube/config");
  flags.add("as", user_, "A user to impersonate");
}

Result<> ClusterFlags::check() const {
  if (all_namespaces_ && !namespace_.empty()) return fail("-n and -A exclude each other");
  if (!namespace_.empty() && !kube::is_namespace_name(namespace_))
    return fail("{:?} is not a namespace's name", namespace_);
  return {};
}

Result<Cluster> ClusterFlags::connect(const kube::ProcessInfo& process, Console& console) const {
  auto endpoint = kube::find_cluster(choice_, process);
  if (!endpoint) return fail(endpoint.error());
  if (!user_.empty()) endpoint->impersonation = {.user = user_};
  const Name ns{namespace_.empty() ? endpoint->default_namespace : namespace_};
  auto transport = kube::connect(*endpoint, kube::system_clock());
  if (!transport) return fail(transport.error());
  Cluster cluster{Api{std::move(*transport)}, all_namespaces_ ? Name{} : ns, std::move(*endpoint)};
  if (namespace_.empty()) return cluster;

  // A list in a namespace that does not exist is merely empty.
  console.progress("Connecting");
  if (const auto found = cluster.api.get(kube::kinds::name_space, {{}, ns}); !found) {
    if (found.error().is_fatal()) return fail("{}", found.error().message);
    if (found.error().response.is_not_found())
      return fail("there is no namespace {:?}", namespace_);
  }
  return cluster;
}

Result<Name> ClusterFlags::chosen_namespace(const kube::ProcessInfo& process) const {
  if (all_namespaces_ || !namespace_.empty()) return Name{namespace_};
  return kube::find_cluster(choice_, process).map([](const kube::Endpoint& endpoint) {
    return Name{endpoint.default_namespace};
  });
}

std::vector<std::string> ClusterFlags::kubectl_arguments() const {
  std::vector<std::string> arguments;
  if (!choice_.kubeconfig.empty()) arguments.push_back("--kubeconfig=" + choice_.kubeconfig);
  if (!choice_.context.empty()) arguments.push_back("--context=" + choice_.context);
  if (!user_.empty()) arguments.push_back("--as=" + user_);
  return arguments;
}

void add_output_flag(flags::FlagSet& flags, std::string& format,
                     const std::vector<std::string>& formats) {
  format = formats.front();
  flags.add("output", format, fmt::format("One of {}", fmt::join(formats, ", ")))
      .one_of(formats)
      .letter('o');
}

}  // namespace plumb::cli
