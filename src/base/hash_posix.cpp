#include "base/hash.h"

#include "base/error.h"
#include "base/format.h"

#include <openssl/evp.h>

#include <algorithm>

namespace rwheel::base {
namespace {

/// OpenSSL's name for one of hashlib's.
std::string openssl_name(std::string_view algorithm) {
    std::string name(algorithm == "blake2b" ? "blake2b512" : algorithm == "blake2s" ? "blake2s256" : algorithm);
    std::ranges::replace(name, '_', '-');
    return name;
}

unsigned char* as_bytes(std::string& text) {
    return reinterpret_cast<unsigned char*>(text.data());
}

} // namespace

struct Hasher::Context {
    std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> state{EVP_MD_CTX_new(), EVP_MD_CTX_free};
};

Hasher::Hasher(std::string_view algorithm) : context_(std::make_unique<Context>()) {
    const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> method(
        EVP_MD_fetch(nullptr, openssl_name(algorithm).c_str(), nullptr), EVP_MD_free);
    if (!method || EVP_DigestInit_ex(context_->state.get(), method.get(), nullptr) != 1) {
        throw bad_input(fmt::format("unknown hash algorithm `{}`", algorithm), "use sha256, sha384 or sha512");
    }
}

Hasher::Hasher(Hasher&&) noexcept = default;
Hasher::~Hasher() = default;

void Hasher::update(std::string_view bytes) {
    EVP_DigestUpdate(context_->state.get(), bytes.data(), bytes.size());
}

Digest Hasher::finish() {
    std::string bytes(EVP_MAX_MD_SIZE, '\0');
    unsigned size = 0;
    EVP_DigestFinal_ex(context_->state.get(), as_bytes(bytes), &size);
    bytes.resize(size);
    return Digest(std::move(bytes));
}

} // namespace rwheel::base
