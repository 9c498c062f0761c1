#pragma once

#include "kube/client/descriptor.hpp"
#include "tests/sandbox/client.hpp"
#include "tests/sandbox/process.hpp"

namespace plumb::e2e {

/// A headless Chromium with one tab, driven over pipes by the DevTools protocol. It can resolve no
/// name. Every method throws if the page or the browser fails.
class Browser {
 public:
  Browser();

  /// Returns once the page's scripts have run.
  void open(const sandbox::Path& file);

  /// The value of a JavaScript expression, or of the promise that it gives.
  sandbox::Document evaluate(const std::string& expression);

  /// These go the way of a person's input. `key` is named as in a `KeyboardEvent`.
  void press(const std::string& key);
  void type(const std::string& text);
  void click(const std::string& selector);

  /// A method of the protocol, on the tab.
  sandbox::Document call(const std::string& method, const sandbox::Document& parameters);

  /// Exceptions, messages on the console, dialogs, and requests for anything but the page.
  const std::vector<std::string>& incidents() const { return incidents_; }

 private:
  sandbox::Document receive();
  void note(const sandbox::Document& event);

  sandbox::Scratch scratch_;
  kube::Descriptor commands_;
  kube::Descriptor replies_;
  sandbox::Process process_;
  std::string unread_;
  std::string session_;
  int calls_ = 0;
  std::vector<std::string> incidents_;
};

}  // namespace plumb::e2e
