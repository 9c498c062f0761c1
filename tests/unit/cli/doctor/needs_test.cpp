#include "cli/doctor/needs.hpp"

#include <filesystem>
#include <map>
#include <set>

#include <gmock/gmock.h>

#include "cli/doctor/component.hpp"
#include "kube/base/yaml.hpp"
#include "kube/client/read_file.hpp"
#include "tests/unit/api/objects.hpp"

namespace plumb::cli::doctor {
namespace {

bool is_read(std::string_view verb) { return verb == "get" || verb == "list" || verb == "watch"; }

/// One verb on one resource, as `deploy/rbac` gives it to one account.
struct Grant {
  std::string account;
  std::string ns;
  std::string group;
  std::string resource;
  std::string verb;
  std::vector<std::string> names;

  bool allows(const Component& component, const Need& need, std::string_view wanted) const {
    const auto path = fmt::format("{}{}{}", need.kind->plural, need.subresource.empty() ? "" : "/",
                                  need.subresource);
    return component.account.name == account && (ns.empty() || need.object.ns == ns) &&
           group == need.kind->group && resource == path && verb == wanted &&
           (names.empty() || std::ranges::count(names, need.object.name.str()) > 0);
  }
};

enum class Optional : bool { left_out, included };

std::vector<nlohmann::json> shipped_rbac(Optional optional) {
  std::vector<nlohmann::json> objects;
  for (const auto& file :
       std::filesystem::recursive_directory_iterator{PLUMB_SOURCE_DIR "/deploy/rbac"}) {
    const bool is_optional = file.path().parent_path().filename() == "optional";
    if (file.is_directory() || (is_optional && optional == Optional::left_out)) continue;
    const auto text = objects::must(kube::read_file(file.path()));
    for (const auto part : kube::split(text, "\n---\n"))
      objects.push_back(
          nlohmann::json::parse(objects::must(kube::yaml_to_json(std::string{part}))));
  }
  return objects;
}

void add_grants(const nlohmann::json& role, const std::string& account,
                std::vector<Grant>& grants) {
  for (const auto& rule : role["rules"]) {
    for (const auto& resource : rule["resources"]) {
      for (const auto& verb : rule["verbs"]) {
        grants.push_back({account, role["metadata"].value("namespace", ""), rule["apiGroups"][0],
                          resource, verb, rule.value("resourceNames", std::vector<std::string>{})});
      }
    }
  }
}

std::vector<Grant> shipped_grants(Optional optional = Optional::included) {
  const auto objects = shipped_rbac(optional);
  std::vector<Grant> grants;
  for (const auto& binding : objects) {
    if (!binding.contains("roleRef")) continue;
    const auto role = std::ranges::find_if(objects, [&](const nlohmann::json& one) {
      return one["kind"] == binding["roleRef"]["kind"] &&
             one["metadata"]["name"] == binding["roleRef"]["name"];
    });
    for (const auto& subject : binding["subjects"]) add_grants(*role, subject["name"], grants);
  }
  return grants;
}

Component with_gates(const Command& command, const std::string& gates) {
  std::vector<std::string> flags{"--feature-gates=" + gates};
  if (!command.lease.empty()) flags.emplace_back("--leader-elect");
  return component_of(command, flags, Name{"kube-system"});
}

TEST(Needs, TheShippedRolesGrantAllThatPlumbRunUsesAndAllThatASingleRoleRequires) {
  const auto grants = shipped_grants();
  for (const auto& command : commands) {
    const auto component = with_gates(command, "AllAlpha=true");
    for (const auto& need : needs_of(component.settings())) {
      if (!need.loss.empty() && !command.is_all_in_one()) continue;
      for (const auto verb : need.verbs) {
        EXPECT_TRUE(std::ranges::any_of(
            grants, [&](const Grant& grant) { return grant.allows(component, need, verb); }))
            << command.name << " lacks " << verb << " on " << need.resource();
      }
    }
  }
}

TEST(Needs, EveryResourceAndEveryWriteThatPlumbRunIsGrantedIsChecked) {
  const auto component = with_gates(*command_named("run"), "AllAlpha=true");
  const auto needs = needs_of(component.settings());
  for (auto grant : shipped_grants()) {
    if (grant.account != "plumb") continue;
    // The roles give the three ways of reading together.
    const auto is_checked = [&](const Need& need) {
      return std::ranges::any_of(need.verbs, [&](std::string_view verb) {
        return grant.allows(component, need, is_read(grant.verb) ? grant.verb : verb);
      });
    };
    grant.names.clear();
    EXPECT_TRUE(std::ranges::any_of(needs, is_checked)) << grant.verb << " on " << grant.resource;
  }
}

TEST(Needs, NoAccountMayWriteWhatItsCommandDoesNotWriteOnDefaultSettings) {
  const auto grants = shipped_grants(Optional::left_out);
  for (const auto& command : commands) {
    const auto component = with_gates(command, "");
    const auto needs = needs_of(component.settings());
    for (const auto& grant : grants) {
      if (component.account.name != grant.account || is_read(grant.verb)) continue;
      const auto is_no_narrower = [&](const Need& need) {
        return std::ranges::count(need.verbs, grant.verb) > 0 &&
               grant.allows(component, need, grant.verb) &&
               grant.names.empty() == need.object.name.empty();
      };
      EXPECT_TRUE(std::ranges::any_of(needs, is_no_narrower))
          << grant.account << " may " << grant.verb << " " << grant.resource;
    }
  }
}

TEST(Needs, WithAListOfNamespacesNothingIsWrittenInAnyOther) {
  const std::vector<std::string> flags{"--vpa-object-namespaces=shop,blog",
                                       "--feature-gates=AllAlpha=true"};
  const auto component = component_of(*command_named("run"), flags, Name{"plumb"});
  std::map<std::string, std::set<std::string>> written;
  for (const auto& need : needs_of(component.settings())) {
    if (!std::ranges::all_of(need.verbs, is_read))
      written[need.object.ns.str()].insert(need.resource());
  }
  EXPECT_THAT(written[""], testing::ElementsAre(testing::StartsWith("mutatingwebhook")));
  EXPECT_THAT(written["plumb"], testing::ElementsAre("leases.coordination.k8s.io", "secrets"));
  EXPECT_THAT(written["shop"], testing::Contains("pods/eviction"));
  EXPECT_EQ(written["blog"], written["shop"]);
}

TEST(Needs, FlagsNarrowWhatIsNeeded) {
  const std::vector<std::string> flags{"--dry-run", "--vpa-object-namespace=shop",
                                       "--largest-node=off", "--storage=prometheus"};
  const auto component = component_of(*command_named("run"), flags, Name{"plumb"});
  ASSERT_EQ(component.unread_flags, "");
  for (const auto& need : needs_of(component.settings())) {
    EXPECT_THAT(need.verbs, testing::Each(testing::AnyOf("get", "list", "watch")));
    EXPECT_NE(need.kind, &kube::kinds::checkpoint);
    EXPECT_TRUE(!need.object.ns.empty() || need.object.name == "shop") << need.resource();
  }
}

}  // namespace
}  // namespace plumb::cli::doctor
