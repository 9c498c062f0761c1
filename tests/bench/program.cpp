#include "tests/bench/program.hpp"

#include <ctime>

#include <net/if.h>

#include "kube/base/scanner.hpp"
#include "tests/sandbox/wait.hpp"

namespace plumb::bench {
namespace {

constexpr std::array upstream_programs{"recommender", "updater", "admission-controller"};

}  // namespace

Program::Program(const Rig& rig, const Role& role)
    : access_(rig.cluster.admit(role.account)), launch_(launch_of(rig, role)) {}

sandbox::Launch Program::launch_of(const Rig& rig, const Role& role) const {
  auto arguments = role.arguments;
  arguments.push_back("--kubeconfig=" + access_.kubeconfig.string());
  arguments.push_back("--address=" + port_.address());
  if (role.serves_webhook) {
    const auto& authority = rig.webhook_authority;
    arguments.insert(arguments.end(),
                     {fmt::format("--port={}", webhook_port_.number()), "--register-by-url=true",
                      "--webhook-address=https://127.0.0.1",
                      fmt::format("--webhook-port={}", webhook_port_.number()),
                      "--client-ca-file=" + authority.certificate_file().string(),
                      "--tls-cert-file=" + authority.serving().certificate,
                      "--tls-private-key=" + authority.serving().key});
  }
  return {.program = role.file,
          .arguments = std::move(arguments),
          .environment = role.environment,
          .output = Path{access_.kubeconfig}.replace_extension("log")};
}

Duration Program::cpu_time() const {
  process_.expect_running();
  clockid_t clock{};
  timespec used{};
  if (::clock_getcpuclockid(process_.id(), &clock) != 0 || ::clock_gettime(clock, &used) != 0) {
    throw sandbox::Failure("cannot read the CPU time of process {}", process_.id());
  }
  return used.tv_sec * 1s + used.tv_nsec * 1ns;
}

Amount Program::peak_memory() const {
  process_.expect_running();
  for (const auto& line :
       sandbox::LineReader{fmt::format("/proc/{}/status", process_.id())}.read_on()) {
    if (kube::Scanner scanner{line}; scanner.skip("VmHWM:")) {
      return {std::stoll(std::string{scanner.rest()}) * 1024};
    }
  }
  throw sandbox::Failure("cannot read the peak memory of process {}", process_.id());
}

Program::Role plumb_role(const Path& file) {
  return {file, {"run", "--webhook-bind-address=127.0.0.1"}, "plumb", true};
}

void grant_every_right(const Cluster& cluster, const std::vector<std::string>& accounts) {
  auto subjects = Document::array();
  for (const auto& account : accounts)
    subjects.push_back(
        {{"kind", "ServiceAccount"}, {"namespace", "kube-system"}, {"name", account}});
  cluster.admin().create("/apis/rbac.authorization.k8s.io/v1/clusterrolebindings",
                         {{"metadata", {{"generateName", "bench-"}}},
                          {"roleRef", {{"kind", "ClusterRole"}, {"name", "cluster-admin"}}},
                          {"subjects", subjects}});
}

std::vector<Program::Role> upstream_roles(const Cluster& cluster, const Path& folder) {
  std::vector<Program::Role> roles;
  std::vector<std::string> accounts;
  for (const std::string name : upstream_programs) {
    roles.push_back({folder / name, {"--v=1"}, "vpa-" + name, name == upstream_programs.back()});
    accounts.push_back(roles.back().account);
  }
  grant_every_right(cluster, accounts);
  return roles;
}

void expect_upstream_can_run(const Path& folder) {
  for (const auto* name : upstream_programs) {
    if (!std::filesystem::is_regular_file(folder / name)) {
      throw sandbox::Failure("--upstream: {} has no program named {}", folder.string(), name);
    }
  }
  const std::unique_ptr<struct if_nameindex, decltype(&if_freenameindex)> interfaces{
      ::if_nameindex(), if_freenameindex};
  if (!interfaces) throw sandbox::Failure("cannot list the network interfaces");
  for (const auto* each = interfaces.get(); each->if_name; ++each) {
    if (std::string_view{each->if_name} == "lo") continue;
    throw sandbox::Failure(
        "--upstream: its admission controller listens on every interface, and there is {}. Run "
        "where there is only loopback: unshare -rn sh -c 'ip link set lo up && make bench ...'",
        each->if_name);
  }
}

}  // namespace plumb::bench
