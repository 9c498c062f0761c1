#include "tests/sandbox/authority.hpp"

#include "tests/sandbox/wait.hpp"

namespace plumb::sandbox {
namespace {

kube::Validity for_a_year() { return {now() - 1h, now() + std::chrono::days{365}}; }

}  // namespace

Authority::Authority(const Scratch& scratch, const std::string& name,
                     std::vector<std::string> further_hosts)
    : pair_(must(kube::make_authority(name + " authority", for_a_year()))),
      certificate_file_(scratch.write(name + "-ca.pem", pair_.certificate)) {
  const auto server = issue_server(name, std::move(further_hosts));
  serving_ = {.certificate = scratch.write(name + "-cert.pem", server.certificate),
              .key = scratch.write(name + "-key.pem", server.key)};
}

kube::PemPair Authority::issue_server(const std::string& name,
                                      std::vector<std::string> further_hosts) const {
  further_hosts.insert(further_hosts.begin(), {"127.0.0.1", "localhost"});
  return must(kube::issue_certificate(
      pair_, {.common_name = name, .hosts = std::move(further_hosts), .validity = for_a_year()}));
}

kube::PemPair Authority::issue_client(const std::string& user, const std::string& group) const {
  return must(kube::issue_certificate(pair_, {.use = kube::CertificateUse::client,
                                              .common_name = user,
                                              .organizations = {group},
                                              .validity = for_a_year()}));
}

std::unique_ptr<listeners::HttpServer> Authority::serve(listeners::HttpHandler handler) const {
  return must(listeners::HttpServer::start(
      {.address = {.host = "127.0.0.1"}, .tls = must(listeners::TlsIdentity::load(serving_))},
      std::move(handler)));
}

}  // namespace plumb::sandbox
