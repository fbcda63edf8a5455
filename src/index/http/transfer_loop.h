#pragma once

#include <curl/curl.h>

#include <future>
#include <mutex>
#include <thread>
#include <vector>

namespace rwheel::index {

/// One thread that runs any number of libcurl transfers over one pool of connections.
class TransferLoop {
public:
    TransferLoop();
    ~TransferLoop();

    /// Blocks until the transfer ends. Ctrl-C and `stop` end it with CURLE_ABORTED_BY_CALLBACK.
    CURLcode perform(CURL* handle, const std::stop_token& stop);

private:
    struct Job {
        CURL* handle;
        std::stop_token stop;
        std::promise<CURLcode> result;
    };

    void run(const std::stop_token& shutdown);
    void admit_waiting();
    void finish(CURL* handle, CURLcode code);

    CURLM* multi_;
    std::mutex mutex_;
    std::vector<Job> waiting_;
    std::vector<Job> running_;
    std::jthread thread_;
};

} // namespace rwheel::index
