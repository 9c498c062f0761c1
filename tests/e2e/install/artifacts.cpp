#include <fstream>

#include <unistd.h>

#include "tests/e2e/harness/surroundings.hpp"
#include "tests/e2e/install/install.hpp"
#include "tests/e2e/install/release.hpp"

namespace plumb::e2e {
namespace {

namespace fs = std::filesystem;
using sandbox::Launch;
using sandbox::Path;

/// Runs it to its end, and gives what it printed.
std::string output_of(const Scenario& it, Launch launch) {
  launch.output = it.cluster().scratch / (it.ns().str() + ".out");
  fs::remove(launch.output);
  sandbox::run(launch);
  return fmt::to_string(fmt::join(sandbox::LineReader{launch.output}.read_on(), "\n"));
}

void expect_mention(const std::string& text, std::string_view words) {
  expect(text.find(words) != std::string::npos, "{:?} is not in:\n{}", words, text);
}

void expect_resized_pods(const Scenario& it) {
  const Workload web{.replicas = 2, .usage = steady_usage};
  it.deploy(web);
  it.autoscale(web, {});
  it.await_requests(web, steady_target);
}

/// As the image's user, with nothing but the files in `root`.
Launch in_bare_root(const Path& root, Launch launch) {
  const std::vector<std::string> options =
      ::geteuid() == 0 ? std::vector<std::string>{"--setuid=65534", "--setgid=65534"}
                       : std::vector<std::string>{"--map-user=65534", "--map-group=65534"};
  auto& words = launch.arguments;
  words.insert(words.begin(), {"--root=" + root.string(), launch.program.string()});
  words.insert(words.begin(), options.begin(), options.end());
  launch.program = sandbox::find_program("unshare");
  return launch;
}

void image_runs_the_chart(Scenario& it) {
  const auto root = it.cluster().scratch / "image";
  output_of(it, {sandbox::source_path("scripts/image-root"), {PLUMB_PROGRAM, root}});
  for (const std::string role : {"recommender", "updater", "admission-controller"}) {
    expect_mention(output_of(it, in_bare_root(root, {"/" + role, {"--help"}})),
                   "Usage: plumb " + role);
  }

  const auto policy = root / "policy.yaml";
  std::ofstream{policy}
      << "{apiVersion: plumb.vpa/v1alpha1, kind: SizingPolicy, metadata: {name: a},"
         " spec: {decreaseWindows: ['22:00-05:00 Europe/Berlin'], hpa: Fit}}";
  fs::copy_file(it.cluster().control_plane.admin_kubeconfig(), root / "kubeconfig");
  fs::permissions(root / "kubeconfig", fs::perms::others_read, fs::perm_options::add);
  expect_mention(
      output_of(it, in_bare_root(root, {"/plumb",
                                        {"plan", "-f", "/policy.yaml", "--kubeconfig=/kubeconfig",
                                         "-n", it.ns().str()}})),
      "No workload is selected");

  Release release{it, ""};
  release.start(1, [&](Launch& launch, const std::string& token) {
    const auto& control_plane = it.cluster().control_plane;
    const auto account = root / "var/run/secrets/kubernetes.io/serviceaccount";
    fs::create_directories(account);
    std::ofstream{account / "token"} << token;
    std::ofstream{account / "ca.crt"} << control_plane.authority().certificate();
    launch.environment["KUBECONFIG"] = "";
    launch.environment["KUBERNETES_SERVICE_HOST"] = "127.0.0.1";
    launch.environment["KUBERNETES_SERVICE_PORT"] = std::to_string(control_plane.port().number());
    launch.program = "/plumb";
    launch = in_bare_root(root, launch);
  });
  release.await_reached();
  expect_resized_pods(it);
}

/// Packs the build that there is, and gives the `/usr` that the package would fill.
Path unpack_package(const Scenario& it) {
  const auto folder = it.cluster().scratch / "package";
  const auto configuration = Path{PLUMB_PROGRAM}.parent_path() / "CPackConfig.cmake";
  output_of(it, {sandbox::find_program("cpack"), {"--config", configuration, "-B", folder}});
  for (const auto& entry : fs::directory_iterator{folder}) {
    if (entry.path().extension() != ".deb") continue;
    const auto dpkg = sandbox::find_program("dpkg-deb");
    expect_mention(output_of(it, {dpkg, {"--field", entry.path(), "Depends"}}), "libcaf-core");
    output_of(it, {dpkg, {"--extract", entry.path(), folder / "root"}});
    return folder / "root/usr";
  }
  throw Failure("CPack made no .deb");
}

void package_runs_the_loop(Scenario& it) {
  const auto usr = unpack_package(it);
  it.start({.flags = {{"vpa-object-namespace", it.ns().str()}}, .program = usr / "bin/plumb"});
  expect_resized_pods(it);

  expect_mention(
      output_of(it,
                {sandbox::find_program("kubectl"), {"plumb", "--help"}, {{"PATH", usr / "bin"}}}),
      "kubectl plumb");
  for (const auto* file :
       {"bin/kubectl_complete-plumb", "share/bash-completion/completions/plumb",
        "share/zsh/vendor-completions/_plumb", "share/fish/vendor_completions.d/plumb.fish",
        "share/plumb/helm/plumb/Chart.yaml", "share/plumb/crds/verticalpodautoscalers.yaml"}) {
    expect(fs::exists(usr / file), "the package lacks {}", file);
  }
}

}  // namespace

void add_artifact_cases(Suite& suite) {
  suite.add("TheImagesFilesRunTheChartInABareRoot", image_runs_the_chart);
  suite.add("ThePackageResizesPodsAwayFromTheCheckout", package_runs_the_loop);
}

}  // namespace plumb::e2e
