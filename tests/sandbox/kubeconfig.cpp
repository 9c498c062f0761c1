#include "tests/sandbox/kubeconfig.hpp"

#include "kube/base/base64.hpp"

namespace plumb::sandbox {

Document certificate_user(const kube::PemPair& pair) {
  return {{"client-certificate-data", kube::encode_base64(pair.certificate)},
          {"client-key-data", kube::encode_base64(pair.key)}};
}

std::string kubeconfig_text(std::string_view address, const Authority& authority,
                            const Document& user) {
  const auto only = [](const std::string& key, const Document& value) {
    return Document::array({{{"name", "sandbox"}, {key, value}}});
  };
  const Document cluster{
      {"server", fmt::format("https://{}", address)},
      {"certificate-authority-data", kube::encode_base64(authority.certificate())}};
  const Document config{
      {"apiVersion", "v1"},
      {"kind", "Config"},
      {"current-context", "sandbox"},
      {"contexts", only("context", {{"cluster", "sandbox"}, {"user", "sandbox"}})},
      {"users", only("user", user)},
      {"clusters", only("cluster", cluster)}};
  return config.dump(2);
}

Path write_kubeconfig(const Scratch& scratch, const std::string& name, const Document& user,
                      const Port& port, const Authority& authority) {
  return scratch.write(name + ".kubeconfig", kubeconfig_text(port.address(), authority, user));
}

}  // namespace plumb::sandbox
