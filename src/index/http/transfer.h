#pragma once

#include "index/http/credentials.h"
#include "index/http/message.h"

#include <curl/curl.h>

#include <array>
#include <exception>
#include <memory>

namespace rwheel::index {

/// One request and its response, as a libcurl handle. It follows no redirect.
class Transfer {
public:
    /// `authorities`, unless empty, are certificates to trust in place of all others, and must outlive it.
    Transfer(const HttpRequest& request, Address address, const Options& options, const std::optional<Login>& login,
             std::string_view authorities);
    Transfer(const Transfer&) = delete;
    Transfer& operator=(const Transfer&) = delete;

    [[nodiscard]] CURL* handle() const noexcept { return handle_.get(); }
    /// Takes libcurl's verdict and returns the true one. Throws what a callback threw.
    CURLcode conclude(CURLcode code);
    [[nodiscard]] std::string describe(CURLcode code) const;
    [[nodiscard]] bool has_connected() const;
    Response& response() noexcept { return response_; }

private:
    template <typename Value>
    void set(CURLoption option, Value value) {
        curl_easy_setopt(handle_.get(), option, value);
    }
    /// For an option that must not be passed over in silence, as one is if this build of libcurl lacks it.
    void require(CURLoption option, const std::string& value, std::string_view what);
    void configure_http();
    void configure_tls(const Options& options, const Server& server, std::string_view authorities);
    void configure_access(const Options& options, const Server& server, const std::optional<Login>& login);

    template <bool (Transfer::*take)(std::string_view)>
    static std::size_t callback(char* data, std::size_t, std::size_t size, void* self) noexcept;
    bool take_header(std::string_view line);
    bool take_body(std::string_view bytes);
    bool announce();

    const HttpRequest& request_;
    Response response_;
    bool announced_ = false;
    bool declined_ = false;
    std::uint64_t header_bytes_ = 0;
    std::uint64_t ignored_bytes_ = 0;
    std::exception_ptr failure_;
    std::array<char, CURL_ERROR_SIZE> message_{};
    std::unique_ptr<curl_slist, decltype(&curl_slist_free_all)> headers_{nullptr, curl_slist_free_all};
    std::unique_ptr<CURL, decltype(&curl_easy_cleanup)> handle_{curl_easy_init(), curl_easy_cleanup};
};

} // namespace rwheel::index
