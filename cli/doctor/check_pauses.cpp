// Lists what people have paused or pinned.

#include "cli/doctor/checks.hpp"
#include "kube/api/namespace.hpp"
#include "kube/base/json.hpp"
#include "kube/base/text.hpp"
#include "sizing/settings/annotations.hpp"
#include "sizing/update/pause_text.hpp"

namespace plumb::cli::doctor {
namespace {

Finding warning_on(std::string_view object, sizing::HoldText text) {
  text.remedy.replace(0, 1, kube::upper_case(text.remedy.substr(0, 1)));
  return {Verdict::warning, object.empty() ? text.cause : fmt::format("{}: {}", object, text.cause),
          std::move(text.remedy)};
}

}  // namespace

Findings check_pauses(const ClusterState& cluster, Api& api) {
  constexpr std::size_t most_listed = 20;
  Findings findings;
  const auto listed = api.list({&kube::kinds::name_space}, [&](const kube::Json& item) {
    const auto ns = kube::decode_namespace(item);
    const auto& name = ns.meta.key.name;
    if (ns.cluster_pause && ns.cluster_pause->lasts_at(cluster.now))
      findings.insert(findings.begin(), warning_on("", sizing::text_of(*ns.cluster_pause, name)));
    if (ns.pause && ns.pause->lasts_at(cluster.now))
      findings.push_back(warning_on("Namespace " + name.str(), sizing::text_of(*ns.pause, name)));
  });
  for (const auto& [vpa, recommender] :
       cluster.vpas ? std::span{*cluster.vpas} : std::span<const SeenVpa>{}) {
    const auto settings = sizing::read_annotations(vpa.annotations, {});
    const auto object = fmt::format("VPA {}", vpa.meta.key);
    if (settings.pin && settings.pin->lasts_at(cluster.now))
      findings.push_back(warning_on(object, sizing::text_of(*settings.pin)));
    if (settings.pause && settings.pause->lasts_at(cluster.now))
      findings.push_back(warning_on(object, sizing::text_of(*settings.pause, vpa.meta.key.ns)));
  }
  if (const auto count = findings.size(); count > most_listed) {
    findings.resize(most_listed);
    findings.push_back({Verdict::warning,
                        fmt::format("{} more pauses and pins are not listed", count - most_listed),
                        "Run plumb report -A, which marks each workload"});
  }
  // A pause is no fault, so the output counts as complete without this check.
  const auto skip = [&](const ApiError& error) {
    findings.push_back({Verdict::skipped, "pauses and pins may be missed: " + error.message});
  };
  if (!listed) skip(listed.error());
  if (listed && !cluster.vpas) skip(cluster.vpas.error());
  if (findings.empty()) return {{Verdict::passed, "nothing is paused or pinned"}};
  return findings;
}

}  // namespace plumb::cli::doctor
