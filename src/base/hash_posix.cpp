#include "base/hash.h"

#include "base/error.h"
#include "base/text/format.h"

// For the SHA-256 calls below.
#define OPENSSL_API_COMPAT 10101
#include <openssl/evp.h>
#include <openssl/sha.h>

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

/// SHA-256 goes around EVP, whose first use takes longer than a whole command with nothing to do.
struct Hasher::Context {
    SHA256_CTX sha256{};
    std::unique_ptr<EVP_MD_CTX, void (*)(EVP_MD_CTX*)> other{nullptr, EVP_MD_CTX_free};
};

Hasher::Hasher(std::string_view algorithm) : context_(std::make_unique<Context>()) {
    if (algorithm == "sha256") {
        SHA256_Init(&context_->sha256);
        return;
    }
    context_->other.reset(EVP_MD_CTX_new());
    const std::unique_ptr<EVP_MD, void (*)(EVP_MD*)> method(
        EVP_MD_fetch(nullptr, openssl_name(algorithm).c_str(), nullptr), EVP_MD_free);
    if (!method || EVP_DigestInit_ex(context_->other.get(), method.get(), nullptr) != 1) {
        throw bad_input(fmt::format("unknown hash algorithm `{}`", algorithm), "use sha256, sha384 or sha512");
    }
}

Hasher::Hasher(Hasher&&) noexcept = default;
Hasher::~Hasher() = default;

void Hasher::update(std::string_view bytes) {
    if (context_->other) {
        EVP_DigestUpdate(context_->other.get(), bytes.data(), bytes.size());
    } else {
        SHA256_Update(&context_->sha256, bytes.data(), bytes.size());
    }
}

Digest Hasher::finish() {
    std::string bytes(EVP_MAX_MD_SIZE, '\0');
    unsigned size = SHA256_DIGEST_LENGTH;
    if (context_->other) {
        EVP_DigestFinal_ex(context_->other.get(), as_bytes(bytes), &size);
    } else {
        SHA256_Final(as_bytes(bytes), &context_->sha256);
    }
    bytes.resize(size);
    return Digest(std::move(bytes));
}

} // namespace rwheel::base
