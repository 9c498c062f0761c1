#pragma once

#include <memory>

#include "kube/client/transport.hpp"

namespace plumb::kube {

/// Allows only GET requests, so that a bug elsewhere cannot make a dry run write.
class ReadOnlyTransport final : public Transport {
 public:
  explicit ReadOnlyTransport(std::unique_ptr<Transport> inner) : inner_(std::move(inner)) {}

  void send(Request request, Completion done) override {
    if (request.method == Method::get) {
      inner_->send(std::move(request), std::move(done));
    } else {
      done({.failure = Failure::unsent, .body = "a dry run writes nothing"});
    }
  }

  void check_fences() override { inner_->check_fences(); }

 private:
  std::unique_ptr<Transport> inner_;
};

}  // namespace plumb::kube
