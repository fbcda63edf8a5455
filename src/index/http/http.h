#pragma once

#include "base/reporter.h"
#include "index/http/credentials.h"
#include "index/http/host_gate.h"
#include "index/http/message.h"

#include <array>
#include <map>
#include <memory>

namespace rwheel::index {

class TransferLoop;

/// GET requests from any thread, through mirrors and redirects, with each server's own credentials.
class Http {
public:
    Http(const Options& options, base::Reporter& reporter);
    ~Http();

    /// Retries what may pass, and returns any other status.
    Response get(const HttpRequest& request);
    /// Throws a TransientError where `get` would retry.
    Response try_once(const HttpRequest& request);
    /// Calls `attempt` until it throws no TransientError or the retries are spent, waiting longer each time.
    /// They start afresh whenever `progress` has reached a new height.
    void retrying(const std::stop_token& stop, const std::function<void()>& attempt,
                  const std::function<std::uint64_t()>& progress = {});

    [[nodiscard]] const Options& options() const noexcept { return options_; }
    [[nodiscard]] const Mirrors& mirrors() const noexcept { return mirrors_; }
    Credentials& credentials() noexcept { return credentials_; }
    /// The file or folder that `url` stands for, if it or its mirror is on this machine.
    [[nodiscard]] std::optional<base::Path> local_path(std::string_view url) const;

private:
    /// Asks for the whole file if the server turns down a request for a part.
    Response exchange(const HttpRequest& request, const Address& address, const std::optional<Login>& login);
    /// Nothing if the server turns it down, or has failed at it on every try that is allowed.
    std::optional<Response> transfer_range(const HttpRequest& request, const Address& address,
                                           const std::optional<Login>& login);
    Response transfer(const HttpRequest& request, const Address& address, const std::optional<Login>& login);
    /// Read when a server first needs them.
    std::string_view folder_authorities();
    TransferLoop& loop(Lane lane);
    HostGate& gate(const std::string& url);

    const Options& options_;
    base::Reporter& reporter_;
    Mirrors mirrors_;
    Credentials credentials_;
    std::mutex mutex_;
    std::map<std::string, HostGate> gates_;
    /// How often each request for a range has failed.
    std::map<std::string, unsigned> range_failures_;
    std::optional<std::string> folder_authorities_;
    std::array<std::unique_ptr<TransferLoop>, 2> loops_;
};

} // namespace rwheel::index
