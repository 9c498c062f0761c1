#include "cli/completion/cluster_words.hpp"

#include <unistd.h>

#include "cli/common/vpa_lookup.hpp"
#include "kube/base/json.hpp"
#include "kube/base/text.hpp"

namespace plumb::cli {
namespace {

/// The flags that choose the cluster, the user and the namespace, with their values.
std::vector<std::string> cluster_flags_in(std::span<const std::string> typed) {
  constexpr auto names =
      std::to_array<std::string_view>({"-n", "--namespace", "--context", "--kubeconfig", "--as"});
  std::vector<std::string> words;
  for (std::size_t at = 0; at + 1 < typed.size(); ++at) {
    if (std::ranges::count(names, typed[at]) > 0)
      words.insert(words.end(), {typed[at], typed[at + 1]});
  }
  return words;
}

void add_names(Api& api, const Listing& listing, std::string_view prefix, Completions& words) {
  static_cast<void>(api.list(listing, [&](const kube::Json& item) {
    words.emplace(fmt::format("{}{}", prefix, item["metadata"]["name"].text()), listing.kind->name);
  }));
}

Completions vpas_and_workloads(Cluster& cluster, std::string_view begun) {
  Completions words;
  const auto prefix = begun.substr(0, begun.find('/') + 1);
  const auto arg = ResourceArg::parse(std::array{std::string{prefix} + "name"});
  const auto add_if_meant = [&](const kube::Kind* kind) {
    if (arg && arg->kind == kind->name) add_names(cluster.api, {kind, cluster.ns}, prefix, words);
  };
  add_if_meant(&kube::kinds::pod);
  std::ranges::for_each(kube::kinds::workloads, add_if_meant);
  if (!words.empty()) return words;
  for (const auto& vpa : list_vpas(cluster.api, cluster.ns).value_or(std::vector<kube::Vpa>{})) {
    if (arg && arg->kind.empty())
      words.emplace(fmt::format("{}{}", prefix, vpa.meta.key.name), "VPA");
    if (const auto& target = vpa.spec.target) {
      words.emplace(fmt::format("{}/{}", kube::lower_case(target->kind.view()), target->name),
                    target->kind.str());
    }
  }
  return words;
}

}  // namespace

Completions cluster_words(ClusterWord wanted, std::span<const std::string> typed,
                          std::string_view begun, const Invocation& call) {
  flags::FlagSet flags;
  const ClusterFlags choice{flags, ClusterFlags::Namespaces::one};
  Completions words;
  if (!flags.parse(cluster_flags_in(typed))) return words;
  if (wanted == ClusterWord::context) {
    for (auto& name : choice.context_names(call.host.process)) words.emplace(std::move(name), "");
    return words;
  }
  // The shell waits for this process, so an API server that does not answer must end it.
  constexpr unsigned most_seconds = 5;
  alarm(most_seconds);
  if (auto cluster = choice.connect(call.host.process, call.console)) {
    if (wanted == ClusterWord::name_space) {
      add_names(cluster->api, {&kube::kinds::name_space}, "", words);
    } else {
      words = vpas_and_workloads(*cluster, begun);
    }
  }
  alarm(0);
  return words;
}

}  // namespace plumb::cli
