#pragma once

#include <string>

#include "tests/sandbox/authority.hpp"
#include "tests/sandbox/client.hpp"
#include "tests/sandbox/port.hpp"

namespace plumb::sandbox {

/// A kubeconfig's `user` who logs in with this pair.
Document certificate_user(const kube::PemPair& pair);

/// For the HTTPS server at `address`, whose certificate is from `authority`. It names no file.
std::string kubeconfig_text(std::string_view address, const Authority& authority,
                            const Document& user);

/// The same in a file, for a server on loopback.
Path write_kubeconfig(const Scratch& scratch, const std::string& name, const Document& user,
                      const Port& port, const Authority& authority);

}  // namespace plumb::sandbox
