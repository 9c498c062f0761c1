#include "kube/client/credentials.hpp"

#include <algorithm>

#include "kube/base/base64.hpp"
#include "kube/base/scanner.hpp"
#include "kube/base/text.hpp"
#include "kube/client/read_file.hpp"

namespace plumb::kube {
namespace {

constexpr Duration reread_interval = 50s;
constexpr Duration renew_before_expiry = 60s;
constexpr Duration drop_before_expiry = 10s;
constexpr Duration pause_between_runs = 2s;

Result<std::string> bearer(std::string_view token) {
  token = trim(token);
  if (!fits_in_header(token)) return fail("the token has a control character");
  return fmt::format("Bearer {}", token);
}

Result<std::string> bearer_from_file(const std::string& path) {
  const auto token = read_file(path);
  if (!token) return fail("token: {}", token.error().message);
  if (trim(*token).empty()) return fail("token: {} is empty", path);
  return bearer(*token);
}

Result<std::string> authorization_for(const Login& login) {
  const bool has_token = !login.token.empty() || !login.token_file.empty();
  if (!login.username.empty() || !login.password.empty()) {
    if (has_token) return fail("a token cannot be combined with a user name or password");
    return "Basic " + encode_base64(login.username + ":" + login.password);
  }
  if (!login.token_file.empty()) {
    auto from_file = bearer_from_file(login.token_file);
    if (from_file || login.token.empty()) return from_file;
  }
  return has_token ? bearer(login.token) : std::string{};
}

}  // namespace

Result<Credential> load_credential(const Endpoint& endpoint) {
  if (endpoint.tls.skip_verification && !endpoint.tls.authority.empty()) {
    return fail("a certificate authority cannot be combined with skipping verification");
  }
  auto authorization = authorization_for(endpoint.login);
  if (!authorization) return fail(authorization.error());
  auto tls = read_tls_material(endpoint.tls);
  if (!tls) return fail(tls.error());
  if (const auto checked = check_tls_material(*tls); !checked) return fail(checked.error());
  return Credential{std::move(*authorization), std::move(*tls)};
}

Credentials::Credentials(Endpoint endpoint, Credential loaded, const Clock& clock,
                         std::function<void()> on_plugin_exit)
    : endpoint_(std::move(endpoint)),
      clock_(clock),
      on_plugin_exit_(std::move(on_plugin_exit)),
      uses_plugin_(endpoint_.login.exec && loaded.authorization.empty() &&
                   loaded.tls.certificate.empty()),
      current_(std::make_shared<const Credential>(std::move(loaded))),
      reread_at_(clock.uptime() + reread_interval) {}

Result<CredentialPtr> Credentials::current() {
  const auto now = clock_.uptime();
  if (now >= reread_at_) {
    reread_at_ = now + reread_interval;
    reread_files();
  }
  if (!uses_plugin_) return current_;
  if (!run_.valid() && now >= next_run_) start_plugin();
  if (now < usable_until_) return current_;
  if (run_.valid()) return nullptr;
  return fail(last_failure_);
}

void Credentials::rejected(const CredentialPtr& used) {
  if (used != current_) return;
  reread_at_ = usable_until_ = next_run_ = Uptime{};
}

void Credentials::collect() {
  if (!run_.valid() || run_.wait_for(0s) != std::future_status::ready) return;
  if (const auto printed = run_.get()) {
    adopt(*printed);
  } else {
    last_failure_ = printed.error();
    next_run_ = clock_.uptime() + pause_between_runs;
  }
}

/// A file may be read in the middle of its rotation, so unusable content is ignored.
void Credentials::reread_files() {
  Credential fresh = *current_;
  if (const auto& path = endpoint_.login.token_file; !path.empty()) {
    fresh.authorization = bearer_from_file(path).value_or(fresh.authorization);
  }
  if (auto tls = read_tls_material(endpoint_.tls)) {
    if (uses_plugin_) *tls = {tls->authority, fresh.tls.certificate, fresh.tls.key};
    if (*tls != fresh.tls && check_tls_material(*tls)) fresh.tls = std::move(*tls);
  }
  if (fresh.authorization != current_->authorization || fresh.tls != current_->tls) {
    current_ = std::make_shared<const Credential>(std::move(fresh));
  }
}

void Credentials::start_plugin() {
  std::promise<Result<ExecCredential>> outcome;
  run_ = outcome.get_future();
  runner_ = std::jthread{[this, outcome = std::move(outcome), authority = current_->tls.authority](
                             const std::stop_token& stop) mutable {
    outcome.set_value(run_exec_plugin(endpoint_, authority, stop));
    on_plugin_exit_();
  }};
}

void Credentials::adopt(const ExecCredential& printed) {
  current_ = std::make_shared<const Credential>(
      Credential{.authorization = printed.token.empty() ? "" : "Bearer " + printed.token,
                 .tls = {current_->tls.authority, printed.certificate, printed.key}});
  if (!printed.expires) {
    usable_until_ = next_run_ = Uptime::max();
    return;
  }
  // Even one that has expired by our clock is tried: the server's clock is the one that counts.
  const auto now = clock_.uptime();
  const Duration life = *printed.expires - clock_.now();
  const auto usable = std::max(life - drop_before_expiry, pause_between_runs);
  const auto fresh = std::max(life - renew_before_expiry, life / 2);
  usable_until_ = now + usable;
  next_run_ = now + std::clamp(fresh, pause_between_runs, usable);
}

}  // namespace plumb::kube
