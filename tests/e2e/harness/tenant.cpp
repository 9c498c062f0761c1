#include "tests/e2e/harness/tenant.hpp"

#include <algorithm>

#include "kube/client/read_file.hpp"

namespace plumb::e2e {
namespace {

std::string unique_tenant_word() {
  static std::atomic<int> made = 0;
  return fmt::format("tenant-{}", ++made);
}

}  // namespace

Tenant::Tenant(const Scenario& it, const std::vector<std::string>& resources)
    : it_(it), name_(unique_tenant_word()) {
  const auto rbac = fmt::format("/apis/rbac.authorization.k8s.io/v1/namespaces/{}/", it.ns());
  const Document named{{"metadata", {{"name", name_}}}};
  it.admin().create("/api/v1/namespaces/kube-system/serviceaccounts", named);
  auto role = named;
  role["rules"][0] = {{"apiGroups", {"*"}}, {"resources", resources}, {"verbs", {"get", "list"}}};
  it.admin().create(rbac + "roles", role);
  auto binding = named;
  binding["roleRef"] = {{"kind", "Role"}, {"name", name_}};
  binding["subjects"][0] = {
      {"kind", "ServiceAccount"}, {"name", name_}, {"namespace", "kube-system"}};
  it.admin().create(rbac + "rolebindings", binding);

  const auto& plane = it.cluster().control_plane;
  const auto file = plane.write_kubeconfig(name_, plane.issue_identity(name_), plane.port());
  auto config = Document::parse(sandbox::must(kube::read_file(file)));
  config["contexts"][0]["context"]["namespace"] = it.ns().view();
  kubeconfig_ = it.cluster().scratch.write(file.filename(), config.dump());

  Document review;
  review["spec"] = {
      {"user", "system:serviceaccount:kube-system:" + name_},
      {"resourceAttributes",
       {{"namespace", it.ns().view()}, {"verb", "get"}, {"resource", resources.front()}}}};
  wait_until("the tenant's Role is in force", [&] {
    const auto answer =
        it.admin().create("/apis/authorization.k8s.io/v1/subjectaccessreviews", review);
    return field(answer, "/status/allowed") == true;
  });
}

Tenant::Output Tenant::run(sandbox::Launch launch) const {
  launch.environment["KUBECONFIG"] = kubeconfig_;
  launch.output = it_.cluster().scratch / (unique_tenant_word() + ".out");
  const sandbox::Process process{std::move(launch)};
  const int status = process.wait();
  return {status, fmt::to_string(fmt::join(process.output(), "\n"))};
}

Tenant::Output Tenant::plumb(std::vector<std::string> arguments) const {
  return run({PLUMB_PROGRAM, std::move(arguments)});
}

Tenant::Output Tenant::kubectl_plumb(std::vector<std::string> arguments) const {
  const auto folder = it_.cluster().scratch / unique_tenant_word();
  std::filesystem::create_directory(folder);
  std::filesystem::create_symlink(PLUMB_PROGRAM, folder / "kubectl-plumb");
  arguments.insert(arguments.begin(), "plumb");
  return run({sandbox::find_program("kubectl"), std::move(arguments), {{"PATH", folder}}});
}

Document Tenant::explain(const std::string& name) const {
  const auto [status, text] = plumb({"explain", name, "-o", "json"});
  expect(status == 0, "plumb explain ended with status {}: {}", status, text);
  return Document::parse(text);
}

void await_hold(const Scenario& it, const std::vector<std::string>& words) {
  const Tenant tenant{it};
  it.await_condition("UpdateHeld", words);
  const auto is_it = [&](const Document& hold) {
    return hold["source"] == "status" && !hold["pods"].empty() &&
           !hold.value("remedy", "").empty() &&
           std::ranges::all_of(words, [text = hold.dump()](const std::string& word) {
             return text.find(word) != std::string::npos;
           });
  };
  Document said;
  try {
    wait_until("plumb explain names the hold", [&] {
      said = tenant.explain();
      return std::ranges::any_of(said["holds"], is_it);
    });
  } catch (const Failure& failure) {
    throw Failure("{}; it says {}", failure.what(), said.dump());
  }
}

}  // namespace plumb::e2e
