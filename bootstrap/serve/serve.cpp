#include "bootstrap/serve/serve.hpp"

#include <atomic>
#include <random>

#include "actors/replica.hpp"
#include "actors/runtime/actor_system.hpp"
#include "bootstrap/listeners/authority_file.hpp"
#include "bootstrap/serve/openssl_issuer.hpp"
#include "bootstrap/serve/process.hpp"
#include "bootstrap/serve/routes.hpp"
#include "bootstrap/serve/trace_outputs.hpp"
#include "kube/client/curl_transport.hpp"
#include "kube/client/read_only_transport.hpp"

namespace plumb {
namespace {

class CertificateFiles final : public actors::ServingCertificate {
 public:
  /// The CA's file is read only by a replica that registers the webhook.
  CertificateFiles(std::shared_ptr<listeners::TlsIdentity> identity,
                   const std::optional<std::string>& authority_file)
      : identity_(std::move(identity)) {
    if (authority_file) authority_.emplace(*authority_file, *identity_);
  }

  Result<bool> reload() override {
    return authority_ ? authority_->reload(*identity_) : identity_->reload();
  }
  Time expires() const override { return identity_->expires(); }

  Result<std::string> authority() const override {
    const auto& bundle = authority_.value().bundle();
    return bundle ? bundle : fail("--client-ca-file: {}", bundle.error().message);
  }

  const std::shared_ptr<listeners::TlsIdentity>& identity() const { return identity_; }

 private:
  std::shared_ptr<listeners::TlsIdentity> identity_;
  std::optional<listeners::AuthorityFile> authority_;
};

/// Moves a result's value into `slot`, or says which flag its error is about.
template <class T>
Result<> keep(T& slot, Result<T> made, std::string_view flags) {
  if (!made) return fail("{}: {}", flags, made.error().message);
  slot = std::move(*made);
  return {};
}

class Program {
 public:
  explicit Program(const Options& options)
      : options_(options), runtime_(kube::system_clock(), std::random_device{}()) {}

  Result<> start(const Host& host) {
    return connect(host).and_then([this] { return load_certificate(); }).and_then([this] {
      return listen();
    });
  }

  Result<> run_until_stopped() {
    while (!signals_.wait(1h)) continue;
    if (has_failed_) return fail("an essential actor has failed; see the log");
    log::info("stopping");
    const auto began = runtime_.clock.uptime();
    runtime_.health.set_readiness("stopping", fail("this replica is stopping"));
    if (webhook_) webhook_->drain();
    replica_->retire([this] {
      is_retired_ = true;
      StopSignals::interrupt();
    });
    const auto drained_at = began + (webhook_ ? options_.webhook->drain_time : 0s);
    const auto give_up_at = std::max(drained_at, began + options_.settings.shutdown_save_time + 5s);
    for (auto now = began; now < (is_retired_ ? drained_at : give_up_at);
         now = runtime_.clock.uptime()) {
      const auto signal = signals_.wait((is_retired_ ? drained_at : give_up_at) - now);
      // A person who presses Ctrl-C again does not want to wait.
      if (signal == SIGINT) break;
    }
    return {};
  }

 private:
  Result<> connect(const Host& host) {
    auto cluster = kube::find_cluster(options_.cluster, host.process);
    if (!cluster) return fail(cluster.error());
    auto connected = keep(api_, kube::connect(std::move(*cluster), runtime_.clock), "--kubeconfig");
    if (connected && options_.settings.is_dry_run)
      api_ = std::make_unique<kube::ReadOnlyTransport>(std::move(api_));
    if (!connected || !options_.prometheus) return connected;
    return keep(prometheus_, kube::connect(*options_.prometheus, runtime_.clock),
                "--prometheus-address");
  }

  Result<> load_certificate() {
    if (!options_.webhook) return {};
    if (const auto& own = options_.settings.webhook->own_certificates) {
      issuer_.emplace(own->host, options_.webhook->policy);
      return {};
    }
    auto identity = listeners::TlsIdentity::load(options_.webhook->files, options_.webhook->policy);
    if (!identity)
      return fail("--tls-cert-file and --tls-private-key: {}", identity.error().message);
    if (!options_.settings.webhook->configuration) {
      certificate_.emplace(std::move(*identity), std::nullopt);
      return {};
    }
    certificate_.emplace(std::move(*identity), options_.webhook->authority_file);
    return certificate_->authority().map([](const std::string&) {});
  }

  /// All ports are bound before any actor starts, so a replica that cannot serve does nothing.
  Result<> listen() {
    const auto& settings = options_.settings;
    runtime_.health.set_readiness("caches", fail("this replica is starting"));
    const bool only_admits = !settings.recommender && !settings.updater;
    auto bound = keep(
        operations_,
        listeners::HttpServer::start({.address = options_.address, .limits = {.body_bytes = 4096}},
                                     operations_routes(runtime_, only_admits)),
        "--address");
    if (bound && options_.webhook) {
      const auto& identity = issuer_ ? issuer_->identity() : certificate_->identity();
      bound = keep(webhook_,
                   listeners::HttpServer::start({options_.webhook->address, identity},
                                                webhook_route(reviewer_)),
                   "--port and --webhook-bind-address");
    }
    if (!bound) return bound;
    return TraceOutputs::open(options_.tracing, runtime_).map([this](TraceOutputs outputs) {
      trace_outputs_ = std::move(outputs);
      start_actors();
    });
  }

  void start_actors() {
    runtime_.metrics(metric::build_info, {{"version", PLUMB_VERSION}}).Set(1);
    runtime_.metrics(metric::process_start)
        .Set(to_seconds(runtime_.clock.now().time_since_epoch()));
    log::info("started", {{"version", PLUMB_VERSION}, {"metrics_port", operations_->port()}});
    for (const auto& notice : options_.notices) log::warning("flag_ignored", {{"detail", notice}});
    system_ = actors::start_actor_system(worker_threads());
    replica_ = actors::Replica::start(
        *system_, options_.settings,
        {runtime_, *api_, prometheus_.get(), certificate_ ? &*certificate_ : nullptr,
         issuer_ ? &*issuer_ : nullptr},
        [this] {
          has_failed_ = true;
          StopSignals::interrupt();
        });
    reviewer_ = replica_->reviewer();
  }

  StopSignals signals_;
  const Options& options_;
  actors::Runtime runtime_;
  std::atomic<bool> has_failed_ = false;
  std::atomic<bool> is_retired_ = false;
  std::optional<CertificateFiles> certificate_;
  std::optional<OpensslIssuer> issuer_;
  std::unique_ptr<kube::Transport> api_;
  std::unique_ptr<kube::Transport> prometheus_;
  std::shared_ptr<caf::actor_system> system_;
  std::unique_ptr<actors::Replica> replica_;
  std::atomic<actors::Reviewer*> reviewer_ = nullptr;
  std::unique_ptr<listeners::HttpServer> operations_;
  std::unique_ptr<listeners::HttpServer> webhook_;
  TraceOutputs trace_outputs_;
};

}  // namespace

Error serve(const Options& options, const Host& host) {
  log::set_verbosity(options.verbosity);
  tune_allocator();
  raise_descriptor_limit();
  Program program{options};
  if (auto started = program.start(host); !started) return started.error();
  const auto outcome = program.run_until_stopped();
  if (outcome) {
    log::info("stopped");
  } else {
    log::error("stopped", {{"error", outcome.error().message}});
  }
  // All state has been saved. Destroying 100,000 actors would only delay the exit.
  std::_Exit(outcome ? EXIT_SUCCESS : EXIT_FAILURE);
}

}  // namespace plumb
