#include "index/http/http.h"

#include "base/lists.h"
#include "base/os/system.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "base/text/url_text.h"
#include "index/http/authorities.h"
#include "index/http/system_network.h"
#include "index/http/transfer.h"
#include "index/http/transfer_loop.h"
#include "index/waiting.h"

#include <algorithm>
#include <random>

namespace rwheel::index {
namespace {

constexpr std::array passing_statuses{408, 429, 500, 502, 503, 504, 520, 522, 524};

base::Error fetch_error(std::string_view url, std::string_view reason, std::string hint) {
    return base::network_error(
        base::printable(base::without_credentials(fmt::format("cannot fetch {}: {}", url, reason))), std::move(hint));
}

bool is_distrust(CURLcode code) {
    return base::has(std::array{CURLE_PEER_FAILED_VERIFICATION, CURLE_SSL_CACERT_BADFILE, CURLE_SSL_ISSUER_ERROR},
                     code);
}

bool is_range_header(std::string_view header) {
    return header.starts_with("Range:") || header.starts_with("If-Range:");
}

[[noreturn]] void throw_failure(const HttpRequest& request, const Transfer& transfer, CURLcode code,
                                const Options& options, HostGate& gate) {
    const auto error = [&](std::string hint) {
        base::Error told = fetch_error(request.url, transfer.describe(code), std::move(hint));
        told.is_of_certificate = is_distrust(code) || code == CURLE_SSL_CERTPROBLEM;
        return told;
    };
    if (base::contains(transfer.describe(code), "revocation")) {
        throw error("if your network blocks the lists of revoked certificates, add --no-revocation-check");
    }
    if (is_distrust(code) && !options.ca_file && !base::host_is_windows() && !system_ca_bundle()) {
        throw error(
            "this system has no trusted certificates: install its package `ca-certificates`, or name a PEM file "
            "with --cert or SSL_CERT_FILE");
    }
    if (is_distrust(code)) {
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

Response Http::get(const HttpRequest& request) {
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

Response Http::try_once(const HttpRequest& request) {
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
        if (base::has(passing_statuses, response.status)) {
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

Response Http::exchange(const HttpRequest& request, const Address& address, const std::optional<Login>& login) {
    if (std::ranges::none_of(request.headers, is_range_header)) {
        return transfer(request, address, login);
    }
    auto& host = gate(address.requested);
    if (!host.refuses_ranges) {
        if (auto response = transfer_range(request, address, login)) {
            return std::move(*response);
        }
    }
    HttpRequest whole = request;
    std::erase_if(whole.headers, is_range_header);
    Response response = transfer(whole, address, login);
    if (response.status < 400) {
        host.refuses_ranges = true;
    }
    return response;
}

std::optional<Response> Http::transfer_range(const HttpRequest& request, const Address& address,
                                             const std::optional<Login>& login) {
    // A failure that passes must not cost a download its parallel ranges, or what it has to resume from.
    const auto was_last_try = [&] {
        const std::scoped_lock guard(mutex_);
        return ++range_failures_[request.url + base::join(request.headers, "\n")] > options_.retries;
    };
    bool has_body = false;
    HttpRequest watched = request;
    if (request.on_body) {
        watched.on_body = [&](std::string_view bytes) {
            has_body = true;
            request.on_body(bytes);
        };
    }
    try {
        Response response = transfer(watched, address, login);
        const int status = response.status;
        const bool is_refused =
            base::has(passing_statuses, status) ? was_last_try() : status >= 400 && status != 401 && status != 416;
        return is_refused ? std::nullopt : std::optional(std::move(response));
    } catch (const TransientError&) {
        if (has_body || !was_last_try()) {
            throw;
        }
        return std::nullopt;
    }
}

std::string_view Http::folder_authorities() {
    const std::scoped_lock guard(mutex_);
    if (!folder_authorities_) {
        folder_authorities_ = certificates_in(options_.ca_folders);
    }
    return *folder_authorities_;
}

Response Http::transfer(const HttpRequest& request, const Address& address, const std::optional<Login>& login) {
    auto& host = gate(address.requested);
    auto& transfers = loop(request.lane);
    const HostGate::Pass pass(host, request.lane, request.stop);
    std::optional<Transfer> transfer;
    const auto perform = [&](bool with_folders) {
        transfer.emplace(request, address, options_, login, with_folders ? folder_authorities() : "");
        return transfers.perform(transfer->handle(), request.stop);
    };
    // libcurl parses a text of certificates for each connection, so the bundle, which it keeps, comes first.
    const bool needs_folders = host.needs_ca_folders;
    auto verdict = perform(needs_folders);
    if (is_distrust(verdict) && !needs_folders && !folder_authorities().empty()) {
        verdict = perform(true);
        host.needs_ca_folders = !is_distrust(verdict);
    }
    throw_if_stopped(request.stop);

    auto& response = transfer->response();
    if (response.status != 0) {
        host.note_answer();
    }
    if (const auto code = transfer->conclude(verdict); code != CURLE_OK) {
        throw_failure(request, *transfer, code, options_, host);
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
