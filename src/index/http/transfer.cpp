#include "index/http/transfer.h"

#include "base/fs/files.h"
#include "base/os/system.h"
#include "base/product.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "index/http/system_network.h"

#include <algorithm>

namespace rwheel::index {
namespace {

/// Nothing leaves it to libcurl, which reads the variables.
std::optional<std::string> choose_proxy(const Options& options, const Server& server, std::string_view url) {
    if (!options.proxy.empty()) {
        return options.proxy;
    }
    const bool secure = server.scheme == "https";
    if (base::variable(secure ? "https_proxy" : "http_proxy") || (secure && base::variable("HTTPS_PROXY"))) {
        return std::nullopt;
    }
    // libcurl ignores this one spelling, which pip and uv obey.
    if (auto proxy = secure ? std::nullopt : base::variable("HTTP_PROXY")) {
        return proxy;
    }
    return base::variable("all_proxy") || base::variable("ALL_PROXY") ? std::nullopt : system_proxy(url);
}

} // namespace

Transfer::Transfer(const HttpRequest& request, Address address, const Options& options,
                   const std::optional<Login>& login, std::string_view authorities)
    : request_(request), response_{.address = std::move(address)} {
    if (!handle_) {
        throw std::bad_alloc();
    }
    const auto server = Url::parse(response_.address.requested)->server();
    require(CURLOPT_URL, base::replace_all(response_.address.requested, " ", "%20"), "so long a URL");
    set(CURLOPT_ERRORBUFFER, message_.data());
    set(CURLOPT_NOSIGNAL, 1L);
    // Else cancelling would wait for a name look-up that hangs.
    set(CURLOPT_QUICK_EXIT, 1L);
    set(CURLOPT_CONNECTTIMEOUT, static_cast<long>(options.timeout.count()));
    set(CURLOPT_LOW_SPEED_LIMIT, 1L);
    set(CURLOPT_LOW_SPEED_TIME, static_cast<long>(options.timeout.count()));
    configure_http();
    configure_tls(options, server, authorities);
    configure_access(options, server, login);
}

void Transfer::require(CURLoption option, const std::string& value, std::string_view what) {
    if (const auto code = curl_easy_setopt(handle_.get(), option, value.c_str()); code != CURLE_OK) {
        throw base::bad_input(fmt::format("cannot use {}: {}", what, curl_easy_strerror(code)),
                              option == CURLOPT_CAPATH ? "name one PEM file instead" : "check that setting");
    }
}

void Transfer::configure_http() {
    require(CURLOPT_PROTOCOLS_STR, "http,https", "https");
    set(CURLOPT_USERAGENT, fmt::format("rwheel/{}", base::product_version()).c_str());
    set(CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
    const auto add_header = [&](const char* line) {
        auto* list = curl_slist_append(headers_.get(), line);
        if (list == nullptr) {
            throw std::bad_alloc();
        }
        if (!headers_) {
            headers_.reset(list);
        }
    };
    for (const auto& header : request_.headers) {
        add_header(header.c_str());
    }
    if (request_.compressible) {
        set(CURLOPT_ACCEPT_ENCODING, "");
    } else {
        add_header("Accept-Encoding: identity");
    }
    set(CURLOPT_HTTPHEADER, headers_.get());
    const bool own = request_.lane == Lane::Own;
    set(CURLOPT_HTTP_VERSION, long{own ? CURL_HTTP_VERSION_1_1 : CURL_HTTP_VERSION_2TLS});
    set(CURLOPT_BUFFERSIZE, static_cast<long>(own ? 256 * kib : 64 * kib));
    set(CURLOPT_HEADERFUNCTION, callback<&Transfer::take_header>);
    set(CURLOPT_HEADERDATA, this);
    set(CURLOPT_WRITEFUNCTION, callback<&Transfer::take_body>);
    set(CURLOPT_WRITEDATA, this);
}

void Transfer::configure_tls(const Options& options, const Server& server, std::string_view authorities) {
    // Waits to learn whether a connection that is still opening can be shared.
    set(CURLOPT_PIPEWAIT, static_cast<long>(request_.lane == Lane::Shared && server.scheme == "https"));
    // libcurl keeps a bundle parsed only if no folder is set; else each connection parses it again, for some 30 ms.
    set(CURLOPT_CAPATH, static_cast<const char*>(nullptr));
    // Behind a company's proxy, revocation lists are often out of reach.
    const long revocation = options.checks_revocation ? CURLSSLOPT_REVOKE_BEST_EFFORT : CURLSSLOPT_NO_REVOKE;
    set(CURLOPT_SSL_OPTIONS, revocation);
    set(CURLOPT_PROXY_SSL_OPTIONS, revocation);
    static const auto system_bundle = system_ca_bundle();
    if (!authorities.empty()) {
        curl_blob blob{const_cast<char*>(authorities.data()), authorities.size(), CURL_BLOB_NOCOPY};
        set(CURLOPT_CAINFO_BLOB, &blob);
        set(CURLOPT_PROXY_CAINFO_BLOB, &blob);
    } else if (const auto& bundle = options.ca_file ? options.ca_file : system_bundle) {
        const auto path = base::to_text(*bundle);
        const bool is_folder = options.ca_file && base::is_directory(*bundle);
        require(is_folder ? CURLOPT_CAPATH : CURLOPT_CAINFO, path, fmt::format("the certificates in `{}`", path));
        set(is_folder ? CURLOPT_PROXY_CAPATH : CURLOPT_PROXY_CAINFO, path.c_str());
    }
    if (options.client_certificate) {
        require(CURLOPT_SSLCERT, base::to_text(*options.client_certificate), "a client certificate");
    }
    const auto names_server = [&](std::string_view trusted) {
        return base::equals_ignoring_case(trusted, server.host) ||
               base::equals_ignoring_case(trusted, server.to_string());
    };
    if (std::ranges::any_of(options.trusted_hosts, names_server)) {
        set(CURLOPT_SSL_VERIFYPEER, 0L);
        set(CURLOPT_SSL_VERIFYHOST, 0L);
    }
}

void Transfer::configure_access(const Options& options, const Server& server, const std::optional<Login>& login) {
    if (login) {
        set(CURLOPT_USERNAME, login->user.c_str());
        set(CURLOPT_PASSWORD, login->password.c_str());
    }
    if (!login || login->password.empty()) {
        set(CURLOPT_NETRC, long{CURL_NETRC_OPTIONAL});
        if (const auto netrc = base::variable("NETRC")) {
            set(CURLOPT_NETRC_FILE, netrc->c_str());
        }
    }
    if (const auto proxy = choose_proxy(options, server, response_.address.requested)) {
        require(CURLOPT_PROXY, *proxy, "a proxy");
    }
}

template <bool (Transfer::*take)(std::string_view)>
std::size_t Transfer::callback(char* data, std::size_t, std::size_t size, void* self) noexcept {
    auto& transfer = *static_cast<Transfer*>(self);
    try {
        if ((transfer.*take)({data, size})) {
            return size;
        }
        transfer.declined_ = true;
    } catch (...) {
        transfer.failure_ = std::current_exception();
    }
    return CURL_WRITEFUNC_ERROR;
}

bool Transfer::take_header(std::string_view line) {
    // Before 8.3, libcurl limits each line but not their number.
    header_bytes_ += line.size();
    if (constexpr auto limit = 256 * kib; header_bytes_ > limit) {
        throw base::bad_input(fmt::format("the headers of {} are larger than the limit of {}", response_.address.url,
                                          base::format_bytes(limit)),
                              "check that the URL is the right one");
    }
    if (line.starts_with("HTTP/")) {
        long status = 0;
        curl_easy_getinfo(handle_.get(), CURLINFO_RESPONSE_CODE, &status);
        response_.status = static_cast<int>(status);
        response_.headers.clear();
    } else if (const auto field = base::split_once(line, ':')) {
        const auto name = base::to_lower(field->first);
        auto& value = response_.headers[name];
        // Of the fields that are read, only this one is a list; some proxies repeat the others.
        value = name == "cache-control" && !value.empty() ? value + ',' : "";
        value += base::trim(field->second);
    }
    return true;
}

bool Transfer::take_body(std::string_view bytes) {
    if (!response_.succeeded()) {
        // Reading a short error page to its end keeps the connection.
        ignored_bytes_ += bytes.size();
        return ignored_bytes_ < mib;
    }
    if (!announce()) {
        return false;
    }
    if (request_.on_body) {
        request_.on_body(bytes);
    } else if (response_.body.size() + bytes.size() <= request_.max_body) {
        response_.body += bytes;
    } else {
        throw base::bad_input(fmt::format("{} is larger than the limit of {}", response_.address.url,
                                          base::format_bytes(request_.max_body)),
                              "check that the URL is the right one");
    }
    return true;
}

bool Transfer::announce() {
    return std::exchange(announced_, true) || !request_.on_head || request_.on_head(response_);
}

CURLcode Transfer::conclude(CURLcode code) {
    if (failure_) {
        std::rethrow_exception(failure_);
    }
    if (code == CURLE_OK && response_.succeeded()) {
        announce();
    }
    return declined_ ? CURLE_OK : code;
}

std::string Transfer::describe(CURLcode code) const {
    return message_.front() != '\0' ? message_.data() : curl_easy_strerror(code);
}

bool Transfer::has_connected() const {
    long sent = 0;
    curl_easy_getinfo(handle_.get(), CURLINFO_REQUEST_SIZE, &sent);
    return sent > 0;
}

} // namespace rwheel::index
