// Compares the table of kinds with the rendered chart and with deploy/rbac, in both directions.

#include <cstdio>
#include <filesystem>
#include <map>
#include <set>

#include <gmock/gmock.h>

#include "cli/doctor/checks.hpp"
#include "config/kind_table.hpp"
#include "kube/base/json.hpp"
#include "kube/base/yaml.hpp"
#include "kube/client/read_file.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::cli::doctor {
namespace {

using Manifests = std::vector<nlohmann::json>;

bool is_read(std::string_view verb) { return verb == "get" || verb == "list" || verb == "watch"; }

/// One verb on one resource. An empty namespace or name stands for all.
struct Grant {
  std::string verb;
  std::string group;
  /// `pods/eviction`
  std::string resource;
  std::string ns;
  std::string name;

  bool operator==(const Grant&) const = default;

  bool allows(const Grant& request) const {
    return verb == request.verb && group == request.group && resource == request.resource &&
           (ns.empty() || ns == request.ns) && (name.empty() || name == request.name);
  }

  std::string str() const { return fmt::format("{} {} {} {}/{}", verb, group, resource, ns, name); }
};

using Grants = std::vector<Grant>;

/// What the table lists for the settings, down to that necessity.
Grants used_by(const Settings& settings, Necessity least = Necessity::optional) {
  Grants used;
  for (const auto& rule : rbac_rules_for(settings)) {
    if (rule.necessity > least) continue;
    const auto resource = fmt::format("{}{}{}", rule.kind->plural,
                                      rule.subresource.empty() ? "" : "/", rule.subresource);
    for (const auto verb : rule.verbs) {
      used.push_back({std::string{verb}, std::string{rule.kind->group}, resource,
                      rule.object.ns.str(), rule.object.name.str()});
    }
  }
  return used;
}

std::vector<std::string> missing_among(const Grants& used, const Grants& granted) {
  std::vector<std::string> missing;
  for (const auto& request : used) {
    if (std::ranges::none_of(granted, [&](const Grant& one) { return one.allows(request); }))
      missing.push_back(request.str());
  }
  return missing;
}

/// A write must be granted exactly as it is used. A read may also be granted where it reveals no
/// more than a read in use: `get` beside `list`, and `watch` beside `get` of one name. A
/// ClusterRole cannot name a namespace, so it may grant a read of one name in all of them.
std::vector<std::string> unused_among(const Grants& granted, const Grants& used) {
  std::vector<std::string> unused;
  for (const auto& grant : granted) {
    const auto justifies = [&](Grant request) {
      const bool is_named = !request.name.empty();
      if (request.verb == "list" && grant.verb == "get") request.verb = "get";
      if (request.verb == "get" && grant.verb == "watch" && is_named) request.verb = "watch";
      if (is_read(request.verb) && is_named && grant.ns.empty()) request.ns.clear();
      return request == grant;
    };
    if (std::ranges::none_of(used, justifies)) unused.push_back(grant.str());
  }
  return unused;
}

void add_manifests(std::string_view yaml, Manifests& manifests) {
  kube::for_each_document(yaml, {}, [&](const kube::YamlDocument& document) {
    auto object = nlohmann::json::parse(objects::must(document.json));
    if (object.is_object()) manifests.push_back(std::move(object));
  });
}

Grants granted_by(const nlohmann::json& binding, const Manifests& manifests) {
  const auto ns = binding["metadata"].value("namespace", "");
  const auto role = std::ranges::find_if(manifests, [&](const nlohmann::json& one) {
    return one["kind"] == binding["roleRef"]["kind"] &&
           one["metadata"]["name"] == binding["roleRef"]["name"] &&
           one["metadata"].value("namespace", "") == ns;
  });
  if (role == manifests.end()) throw std::runtime_error{"no role for " + binding.dump()};
  Grants grants;
  for (const auto& rule : role->at("rules")) {
    for (const auto& group : rule["apiGroups"]) {
      for (const auto& resource : rule["resources"]) {
        for (const auto& name : rule.value("resourceNames", std::vector<std::string>{""})) {
          for (const auto& verb : rule["verbs"])
            grants.push_back({verb, group, resource, ns, name});
        }
      }
    }
  }
  return grants;
}

Grants granted_to(const kube::ObjectKey& account, const Manifests& manifests) {
  const auto is_account = [&](const nlohmann::json& subject) {
    return subject["namespace"] == account.ns.str() && subject["name"] == account.name.str();
  };
  Grants grants;
  for (const auto& binding : manifests) {
    if (binding.contains("roleRef") && std::ranges::any_of(binding["subjects"], is_account))
      std::ranges::copy(granted_by(binding, manifests), std::back_inserter(grants));
  }
  return grants;
}

/// Looks for `helm` where `scripts/render-manifest` does.
Manifests rendered_chart(std::string_view values) {
  const auto command = fmt::format(
      "cd '{}' && PATH=${{KUBEBUILDER_ASSETS:+$KUBEBUILDER_ASSETS:}}$PATH:$PWD/.tools/bin "
      "helm template plumb deploy/helm/plumb --namespace plumb --set '{}'",
      PLUMB_SOURCE_DIR, values);
  // NOLINTNEXTLINE(bugprone-command-processor): the command is made of this file's constants.
  auto* const output = popen(command.c_str(), "r");
  if (!output) throw std::runtime_error{"cannot start: " + command};
  std::string yaml;
  for (int c = std::fgetc(output); c != EOF; c = std::fgetc(output)) yaml += static_cast<char>(c);
  if (pclose(output) != 0) throw std::runtime_error{"this failed: " + command};
  Manifests manifests;
  add_manifests(yaml, manifests);
  return manifests;
}

class ChartRbac : public testing::TestWithParam<std::string_view> {};

TEST_P(ChartRbac, GrantsWhatItsDeploymentUsesAndNothingElse) {
  for (const std::string_view values : {
           "replicas=1",
           "namespaces={shop,blog},flags.feature-gates=AllAlpha=true",
           "namespaces={shop},flags.use-external-metrics=true,flags.external-metrics-cpu-metric=c",
           "onlyNamespace=shop,flags.storage=prometheus",
           "ignoredNamespaces={shop},certManager.enabled=true",
           "flags.probe-webhook=false,flags.nodes-on-demand=false",
           "flags.status-lease-name=beat,flags.status-lease-namespace=other",
       }) {
    const bool is_for_updater = values.starts_with("flags.");
    if (is_for_updater && GetParam() == "recommend") continue;
    SCOPED_TRACE(values);
    const auto manifests = rendered_chart(fmt::format("mode={},{}", GetParam(), values));
    const auto deployment = std::ranges::find_if(
        manifests, [](const nlohmann::json& one) { return one["kind"] == "Deployment"; });
    ASSERT_NE(deployment, manifests.end());
    const auto component = objects::must(kube::decode(deployment->dump(), components_in)).at(0);
    ASSERT_EQ(component.unread_flags, "");
    const auto used = used_by(component.settings());
    const auto granted = granted_to(component.account, manifests);
    EXPECT_THAT(missing_among(used, granted), testing::IsEmpty());
    EXPECT_THAT(unused_among(granted, used), testing::IsEmpty());
  }
}

INSTANTIATE_TEST_SUITE_P(Modes, ChartRbac, testing::Values("full", "recommend", "dry-run"));

enum class OptionalRoles : bool { left_out, included };

Manifests shipped_rbac(OptionalRoles optional) {
  Manifests manifests;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator{PLUMB_SOURCE_DIR "/deploy/rbac"}) {
    const bool is_optional = file.path().parent_path().filename() == "optional";
    if (file.is_directory() || (is_optional && optional == OptionalRoles::left_out)) continue;
    add_manifests(objects::must(kube::read_file(file.path())), manifests);
  }
  return manifests;
}

Component with_gates(const Command& command, const std::string& gates,
                     std::vector<std::string> flags = {}) {
  flags.push_back("--feature-gates=" + gates);
  if (!command.lease.empty()) flags.emplace_back("--leader-elect");
  return component_of(command, flags, Name{"kube-system"});
}

/// By ServiceAccount. The recommender's role also allows the Lease name of older upstream releases.
std::map<std::string, Grants> used_by_accounts(const std::string& gates) {
  std::map<std::string, Grants> used;
  const auto add = [&](const Component& component) {
    std::ranges::copy(used_by(component.settings()),
                      std::back_inserter(used[component.account.name.str()]));
  };
  for (const auto& command : commands) add(with_gates(command, gates));
  add(with_gates(*command_named("recommender"), gates,
                 {"--leader-elect-resource-name=vpa-recommender"}));
  return used;
}

TEST(ShippedRbac, GrantsAllThatPlumbRunUsesAndAllThatASingleRoleRequires) {
  const auto manifests = shipped_rbac(OptionalRoles::included);
  for (const auto& command : commands) {
    const auto component = with_gates(command, "AllAlpha=true");
    const auto used = used_by(component.settings(),
                              command.is_all_in_one() ? Necessity::optional : Necessity::required);
    EXPECT_THAT(missing_among(used, granted_to(component.account, manifests)), testing::IsEmpty())
        << command.name;
  }
}

TEST(ShippedRbac, EveryRuleIsUsedByAnAccountThatIsBoundToIt) {
  const auto manifests = shipped_rbac(OptionalRoles::included);
  const auto by_account = used_by_accounts("AllAlpha=true");
  for (const auto& binding : manifests) {
    if (!binding.contains("roleRef")) continue;
    Grants used;
    for (const auto& subject : binding["subjects"])
      std::ranges::copy(by_account.at(subject["name"]), std::back_inserter(used));
    EXPECT_THAT(unused_among(granted_by(binding, manifests), used), testing::IsEmpty())
        << binding["metadata"]["name"];
  }
}

TEST(ShippedRbac, PlumbRunUsesAllThatItIsGranted) {
  const auto run = with_gates(*command_named("run"), "AllAlpha=true");
  const auto granted = granted_to(run.account, shipped_rbac(OptionalRoles::included));
  EXPECT_THAT(unused_among(granted, used_by(run.settings())), testing::IsEmpty());
}

TEST(ShippedRbac, NoAccountMayWriteWhatItsCommandDoesNotWriteOnDefaultSettings) {
  const auto manifests = shipped_rbac(OptionalRoles::left_out);
  for (const auto& [account, used] : used_by_accounts("")) {
    auto writes = granted_to({Name{"kube-system"}, Name{account}}, manifests);
    std::erase_if(writes, [](const Grant& grant) { return is_read(grant.verb); });
    EXPECT_THAT(unused_among(writes, used), testing::IsEmpty()) << account;
  }
}

TEST(RbacRules, WithAListOfNamespacesNothingIsWrittenInAnyOther) {
  const std::vector<std::string> flags{"--vpa-object-namespaces=shop,blog",
                                       "--feature-gates=AllAlpha=true"};
  const auto component = component_of(*command_named("run"), flags, Name{"plumb"});
  std::map<std::string, std::set<std::string>> written;
  for (const auto& one : used_by(component.settings())) {
    if (!is_read(one.verb)) written[one.ns].insert(one.resource);
  }
  EXPECT_THAT(written[""], testing::ElementsAre(testing::StartsWith("mutatingwebhook"),
                                                "sizingpolicies/status"));
  EXPECT_THAT(written["plumb"], testing::ElementsAre("leases", "secrets"));
  EXPECT_THAT(written["shop"], testing::Contains("pods/eviction"));
  EXPECT_EQ(written["blog"], written["shop"]);
}

TEST(RbacRules, FlagsNarrowWhatIsNeeded) {
  const std::vector<std::string> flags{"--dry-run", "--vpa-object-namespace=shop",
                                       "--largest-node=off", "--storage=prometheus"};
  const auto component = component_of(*command_named("run"), flags, Name{"plumb"});
  ASSERT_EQ(component.unread_flags, "");
  std::vector<std::string> cluster_wide;
  for (const auto& rule : rbac_rules_for(component.settings())) {
    EXPECT_THAT(rule.verbs, testing::Each(testing::AnyOf("get", "list", "watch")));
    EXPECT_NE(rule.kind, &kube::kinds::lease);
    if (rule.object.ns.empty() && rule.object.name != "shop" && rule.object.name != "kube-system")
      cluster_wide.push_back(rule.resource());
  }
  // Proportional rules count nodes, so the recommender watches them even without the cap.
  EXPECT_THAT(cluster_wide, testing::ElementsAre("nodes"));
}

/// Allows every SubjectAccessReview but those for one verb on one resource.
class DenyingTransport final : public kube::Transport {
 public:
  DenyingTransport(std::string_view verb, std::string_view resource)
      : verb_(verb), resource_(resource) {}

  void send(kube::Request request, Completion done) override {
    auto review = request.body.empty() ? nlohmann::json{} : nlohmann::json::parse(request.body);
    auto& asked = review["spec"]["resourceAttributes"];
    const bool is_denied = asked["verb"] == verb_ && asked["resource"] == resource_;
    review["status"]["allowed"] = !is_denied;
    done({.status = 200, .body = review.dump()});
  }

  void check_fences() override {}

 private:
  std::string verb_;
  std::string resource_;
};

TEST(Permissions, ADeniedVerbFailsOrWarnsAndNamesItsEffect) {
  const std::vector<std::tuple<std::string, const kube::Kind*, Verdict, std::string>> rows{
      {"get", &kube::kinds::checkpoint, Verdict::failed, "checkpoints cannot be kept up to date"},
      {"watch", &kube::kinds::limit_range, Verdict::failed, "the caches cannot sync"},
      {"get", &kube::kinds::deployment, Verdict::warning, "may not be sized"}};
  const ClusterState cluster{.components = {with_gates(*command_named("run"), "")}};
  for (const auto& [verb, kind, verdict, effect] : rows) {
    Api api{std::make_unique<DenyingTransport>(verb, kind->plural)};
    const auto finding = check_permissions(cluster, api).back();
    EXPECT_EQ(finding.verdict, verdict) << finding.message;
    EXPECT_THAT(finding.message,
                testing::HasSubstr(fmt::format("may not {} {} ", verb, kind->qualified_plural())));
    EXPECT_THAT(finding.message, testing::EndsWith(effect));
  }
}

}  // namespace
}  // namespace plumb::cli::doctor
