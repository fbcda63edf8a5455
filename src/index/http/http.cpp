#include "index/http/http.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "index/http/transfer.h"
#include "index/http/transfer_loop.h"
#include "index/waiting.h"

#include <algorithm>
#include <random>

namespace rwheel::index {
namespace {

base::Error fetch_error(std::string_view url, std::string_view reason, std::string hint) {
    return base::network_error(
        base::printable(base::without_credentials(fmt::format("cannot fetch {}: {}", url, reason))), std::move(hint));
}

[[noreturn]] void throw_failure(const Request& request, const Transfer& transfer, CURLcode code, HostGate& gate) {
    const auto error = [&](std::string hint) {
        return fetch_error(request.url, transfer.describe(code), std::move(hint));
    };
    if (base::has(std::array{CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE, CURLE_SSL_ISSUER_ERROR}, code)) {
        throw error(
            "if your network has its own certificate authority, name its PEM file with --cert or SSL_CERT_FILE");
    }
    if (code == CURLE_SSL_CERTPROBLEM) {
        const bool windows = base::host_is_windows();
        throw error(fmt::format("--client-cert takes one {} file with the certificate and its key",
                                windows ? "PKCS #12" : "PEM"));
    }
    if (base::has(std::array{CURLE_URL_MALFORMAT, CURLE_UNSUPPORTED_PROTOCOL, CURLE_BAD_CONTENT_ENCODING}, code)) {
        throw error("check the URL and any proxy setting");
    }
    if (transfer.has_connected()) {
        throw TransientError(fetch_error(request.url,
                                         fmt::format("the transfer was cut short ({})", transfer.describe(code)),
                                         "check the connection, or allow more --retries; what has arrived is kept"));
    }
    const auto failure = error("check the connection and any proxy setting; --offline uses only the cache");
    if (gate.worth_retrying(failure, code == CURLE_OPERATION_TIMEDOUT)) {
        throw TransientError(failure);
    }
    throw base::Error(failure);
}

/// From a quarter of a second, doubling to eight, and spread so that parallel requests do not return all at once.
std::chrono::milliseconds backoff(unsigned failures) {
    const unsigned ceiling = 250U << std::min(failures, 5U);
    return std::chrono::milliseconds(ceiling - std::random_device()() % (ceiling / 4));
}

} // namespace

Http::Http(const Options& options, base::Reporter& reporter)
    : options_(options), reporter_(reporter), mirrors_(options.mirrors) {
    for (const auto& mirror : options.mirrors) {
        credentials_.remember(mirror.to);
    }
}

Http::~Http() = default;

Response Http::get(const Request& request) {
    Response response;
    retrying(request.stop, [&] { response = try_once(request); });
    return response;
}

void Http::retrying(const std::stop_token& stop, const std::function<void()>& attempt,
                    const std::function<std::uint64_t()>& progress) {
    auto best = progress ? progress() : 0;
    for (unsigned failures = 0;;) {
        try {
            attempt();
            return;
        } catch (const TransientError& error) {
            const bool advanced = progress && progress() > best;
            if (options_.retries == 0 || (!advanced && failures == options_.retries)) {
                throw base::Error(error);
            }
            reporter_.detail(fmt::format("Trying again: {}", error.message()));
            if (advanced) {
                best = progress();
                failures = 0;
            } else {
                sleep_for(backoff(failures++), stop);
            }
        }
    }
}

Response Http::try_once(const Request& request) {
    if (options_.offline) {
        throw fetch_error(request.url, "it is not in the cache, and rwheel is offline", "run again without --offline");
    }
    std::string url = request.url;
    for (unsigned redirects = 0; redirects <= max_redirects; ++redirects) {
        credentials_.remember(url);
        const Address address = mirrors_.address_of(url);
        const Url requested = *Url::parse(address.requested);
        const auto login = credentials_.find(requested);
        auto response = exchange(request, address, login);
        if (response.status == 401 && credentials_.turn_to_keyring(options_.keyrings, requested, login)) {
            response = exchange(request, address, credentials_.find(requested));
        }
        if (base::has(std::array{408, 429, 500, 502, 503, 504, 520, 522, 524}, response.status)) {
            throw TransientError(status_error(request.url, response.status));
        }
        if (!base::has(std::array{301, 302, 303, 307, 308}, response.status)) {
            return response;
        }
        url = mirrors_.follow(response.address, response.header("location")).value_or("");
        if (!is_http_url(url)) {
            throw fetch_error(request.url, "it redirects to something other than an http or https URL",
                              "check the URL");
        }
    }
    throw fetch_error(request.url, fmt::format("it redirects more than the limit of {} times", max_redirects),
                      "check the URL and any --mirror");
}

std::optional<base::Path> Http::local_path(std::string_view url) const {
    return base::file_url_path(mirrors_.address_of(url).requested);
}

Response Http::exchange(const Request& request, const Address& address, const std::optional<Login>& login) {
    auto& host = gate(address.requested);
    auto& transfers = loop(request.lane);
    const HostGate::Pass pass(host, request.lane, request.stop);
    Transfer transfer(request, address, options_, login);
    const auto verdict = transfers.perform(transfer.handle(), request.stop);
    throw_if_stopped(request.stop);

    auto& response = transfer.response();
    if (response.status != 0) {
        host.note_answer();
    }
    if (const auto code = transfer.conclude(verdict); code != CURLE_OK) {
        throw_failure(request, transfer, code, host);
    }
    if (response.status == 429 || response.status == 503) {
        const auto pause = response.retry_after(base::unix_time()).value_or(0);
        host.slow_down(std::chrono::seconds(std::min(pause, max_retry_after_seconds)));
    }
    return std::move(response);
}

TransferLoop& Http::loop(Lane lane) {
    const std::scoped_lock guard(mutex_);
    auto& loop = loops_.at(static_cast<std::size_t>(lane));
    if (!loop) {
        loop = std::make_unique<TransferLoop>();
    }
    return *loop;
}

HostGate& Http::gate(const std::string& url) {
    const auto server = Url::parse(url)->server().to_string();
    const std::scoped_lock guard(mutex_);
    return gates_[server];
}

} // namespace rwheel::index
