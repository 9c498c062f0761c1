#include "tests/sandbox/replica.hpp"

#include <array>

#include "kube/base/scanner.hpp"

namespace plumb::sandbox {
namespace {

struct CommandTraits {
  std::string word;
  std::string account;
  Flags quick_timing;
  bool serves_webhook = false;
};

CommandTraits traits_of(Command command) {
  const auto electing = [](Flags flags) {
    flags.merge(Flags{{"leader-elect-lease-duration", "4s"},
                      {"leader-elect-renew-deadline", "3s"},
                      {"leader-elect-retry-period", "500ms"}});
    return flags;
  };
  const Flags::value_type recommending{"recommender-interval", "1s"};
  const Flags::value_type updating{"updater-interval", "1s"};
  const std::array<CommandTraits, 4> traits{
      {{"run", "plumb", electing({recommending, updating}), true},
       {"recommender", "vpa-recommender", electing({recommending})},
       {"updater", "vpa-updater", electing({updating})},
       {"admission-controller", "vpa-admission-controller", {}, true}}};
  return traits.at(static_cast<std::size_t>(command));
}

std::string account_for(const ReplicaOptions& options) {
  return options.account.empty() ? traits_of(options.command).account : options.account;
}

Path new_log_file(const Sandbox& sandbox, Command command) {
  static std::atomic<int> replicas = 0;
  return sandbox.scratch / fmt::format("plumb-{}-{}.log", traits_of(command).word, ++replicas);
}

/// Null unless the line is a JSON object with that field.
Document log_field(const std::string& line, const std::string& pointer) {
  return field(Document::parse(line, nullptr, false), pointer);
}

}  // namespace

Replica::Replica(Sandbox& sandbox, const ReplicaOptions& options)
    : sandbox_(sandbox),
      identity_(sandbox.control_plane.issue_identity(account_for(options))),
      log_file_(new_log_file(sandbox, options.command)),
      probe_({.server = "http://" + port_.address()}),
      process_(launch(options)) {
  if (traits_of(options.command).serves_webhook) {
    sandbox_.webhook_service.add_backend(webhook_port_.number());
  }
}

Replica::~Replica() { sandbox_.webhook_service.remove_backend(webhook_port_.number()); }

Flags Replica::webhook_flags() const {
  const auto& authority = sandbox_.webhook_authority;
  return {{"webhook-bind-address", "127.0.0.1"},
          {"port", std::to_string(webhook_port_.number())},
          {"register-by-url", "true"},
          {"webhook-address", "https://127.0.0.1"},
          {"webhook-port", std::to_string(sandbox_.webhook_service.port().number())},
          {"client-ca-file", authority.certificate_file()},
          {"tls-cert-file", authority.serving().certificate},
          {"tls-private-key", authority.serving().key}};
}

Launch Replica::launch(const ReplicaOptions& options) const {
  auto traits = traits_of(options.command);
  const auto& control_plane = sandbox_.control_plane;
  const auto& server = options.network ? options.network->port() : control_plane.port();
  auto flags = options.flags;
  flags.emplace("kubeconfig", control_plane.write_kubeconfig(log_file_.stem(), identity_, server));
  flags.emplace("address", port_.address());
  if (options.program == PLUMB_PROGRAM) flags.emplace("debug-address", debug_address());
  if (traits.serves_webhook) flags.merge(webhook_flags());
  if (!options.default_timing) flags.merge(traits.quick_timing);
  if (!options.waits_to_decrease && options.program == PLUMB_PROGRAM) {
    flags.emplace("min-history", "0s");
    if (options.command == Command::run) flags.emplace("trial-duration", "0s");
  }

  Launch launch{.program = options.program,
                .arguments = {traits.word},
                .environment = {{"NAMESPACE", "kube-system"}},
                .output = log_file_};
  launch.environment.insert(options.environment.begin(), options.environment.end());
  for (const auto& [name, value] : flags) {
    launch.arguments.push_back(fmt::format("--{}={}", name, value));
  }
  return launch;
}

std::vector<Document> Replica::events(std::string_view event) const {
  std::vector<Document> found;
  for (const auto& line : process_.output()) {
    if (line.find(event) != std::string::npos && log_field(line, "/event") == event) {
      found.push_back(Document::parse(line));
    }
  }
  return found;
}

std::vector<std::string> Replica::complaints() const {
  auto lines = process_.output();
  std::erase_if(lines, [](const std::string& line) {
    const auto level = log_field(line, "/level");
    return level == "info" || level == "detail" || level == "debug";
  });
  return lines;
}

std::string Replica::election_identity() const {
  wait_until("a replica has joined the election", [&] {
    if (!events("election_started").empty()) return true;
    process_.expect_running();
    return false;
  });
  return events("election_started").back().at("identity");
}

std::vector<AuditEntry> Replica::requests(const AuditLog::Filter& wanted) const {
  return sandbox_.control_plane.audit().entries([&](const AuditEntry& entry) {
    return entry.credential == identity_.credential && wanted(entry);
  });
}

double read_metric(const Client& server, std::string_view name, std::string_view label) {
  const auto response = server.send({.path = "/metrics"});
  if (!response.ok()) throw Failure("/metrics got {}: {}", response.status, response.body);
  double sum = 0;
  for (const auto line : kube::split(response.body, "\n")) {
    if (line.substr(0, line.find_first_of("{ ")) != name) continue;
    if (line.find(label) == std::string_view::npos) continue;
    sum += std::stod(std::string{line.substr(line.rfind(' '))});
  }
  return sum;
}

std::string lease_holder(const Sandbox& sandbox, std::string_view lease) {
  const auto found =
      sandbox.admin().find(kube::kinds::lease.path({Name{"kube-system"}, Name{lease}}));
  return found ? found->at("spec").value("holderIdentity", "") : "";
}

void await_webhook(const Sandbox& sandbox, const Replica& replica) {
  const Document without_policy{
      {"apiVersion", kube::kinds::vpa.api_version()},
      {"kind", kube::kinds::vpa.name},
      {"metadata", {{"name", "probe"}}},
      {"spec", {{"targetRef", {{"kind", "Deployment"}, {"name", "probe"}}}}}};
  wait_until("the webhook fills in a VPA's update mode", [&] {
    replica.process().expect_running();
    const auto path = kube::kinds::vpa.path(Name{"default"}) + "?dryRun=All";
    return sandbox.admin().create(path, without_policy)["spec"].contains("updatePolicy");
  });
}

}  // namespace plumb::sandbox
