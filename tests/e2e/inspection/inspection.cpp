#include "tests/e2e/inspection/inspection.hpp"

#include <fstream>

namespace plumb::e2e {
namespace {

std::string whole_file(const sandbox::Path& file) {
  std::ifstream stream{file};
  return {std::istreambuf_iterator<char>{stream}, {}};
}

std::string unique_name(std::string_view stem) {
  static std::atomic<int> made = 0;
  return fmt::format("{}-{}", stem, ++made);
}

void refuses_what_no_request_could_mend(Scenario& it) {
  const auto& plane = it.cluster().control_plane;
  const auto stranger = plane.write_kubeconfig("stranger", {"token"}, plane.port());
  const auto nowhere = plane.write_kubeconfig("nowhere", {"token"}, it.stage().dead_port);
  const auto tenant = confined_user(it, {"list"}, {"*"});
  const std::vector<std::tuple<sandbox::Path, std::string, int, std::string>> cases{
      {plane.admin_kubeconfig(), "-nshpo", 1, R"(there is no namespace "shpo")"},
      {plane.admin_kubeconfig(), "-nshop/web", 2, "is not a namespace's name"},
      {tenant, "--as=ann", 1, "you lack the right to impersonate"},
      {stranger, "-ojson", 1, "log in again"},
      {nowhere, "-ojson", 1, "the API server is out of reach"}};
  for (const auto& [kubeconfig, flag, status, complaint] : cases) {
    for (auto words :
         std::vector<std::vector<std::string>>{{"explain", "web"}, {"doctor"}, {"report"}}) {
      words.push_back(flag);
      const auto printed = inspect(it, kubeconfig, words);
      const auto what = fmt::to_string(fmt::join(words, " "));
      expect_words(what, printed.err, {complaint});
      expect_equal(what + ": the status", printed.status, status);
      expect_equal(what + ": the output", printed.out, "");
    }
  }
}

}  // namespace

Printed inspect(const Scenario& it, const sandbox::Path& kubeconfig,
                std::vector<std::string> words) {
  const auto out = it.cluster().scratch / (unique_name("printed") + ".html");
  const auto err = it.cluster().scratch / unique_name("complained");
  words.insert(words.begin(), {"-c", R"(exec "$@" >"$0")", out, PLUMB_PROGRAM});
  const sandbox::Process process{{"/bin/sh", words, {{"KUBECONFIG", kubeconfig}}, err}};
  const int status = process.wait();
  return {status, out, whole_file(out), whole_file(err)};
}

Printed inspect_as_admin(const Scenario& it, std::vector<std::string> words) {
  return inspect(it, it.cluster().control_plane.admin_kubeconfig(), std::move(words));
}

sandbox::Path confined_user(const Scenario& it, const std::vector<std::string>& verbs,
                            const std::vector<std::string>& resources) {
  const auto name = unique_name("tenant");
  const auto rbac = fmt::format("/apis/rbac.authorization.k8s.io/v1/namespaces/{}", it.ns());
  const auto named = members(fmt::format(R"("metadata": {{"name": "{}"}})", name));
  it.admin().create("/api/v1/namespaces/kube-system/serviceaccounts", named);
  auto role = named;
  role["rules"][0] = {{"apiGroups", {"*"}}, {"verbs", verbs}, {"resources", resources}};
  it.admin().create(rbac + "/roles", role);
  auto binding = named;
  binding["roleRef"] = {{"kind", "Role"}, {"name", name}};
  binding["subjects"][0] = {
      {"kind", "ServiceAccount"}, {"name", name}, {"namespace", "kube-system"}};
  it.admin().create(rbac + "/rolebindings", binding);
  const auto& plane = it.cluster().control_plane;
  return plane.write_kubeconfig(name, plane.issue_identity(name), plane.port());
}

void expect_words(std::string_view what, const std::string& text,
                  const std::vector<std::string>& words) {
  for (const auto& word : words)
    expect(text.find(word) != std::string::npos, "{} lacks {:?}:\n{}", what, word, text);
}

/// `plumb report` and `plumb doctor`.
PLUMB_SUITE(inspection_suite) {
  Suite suite{.name = "Inspection", .one_at_a_time = true};
  suite.add("EachCommandNamesAWrongNamespaceIdentityOrServer", refuses_what_no_request_could_mend);
  add_report_cases(suite);
  add_doctor_cases(suite);
  return suite;
}

}  // namespace plumb::e2e
