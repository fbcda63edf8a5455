#pragma once

#include "base/fs/path.h"

#include <memory>
#include <string>
#include <string_view>

namespace rwheel::base {

class Digest {
public:
    explicit Digest(std::string bytes) : bytes_(std::move(bytes)) {}
    [[nodiscard]] std::string hex() const;
    /// URL-safe and unpadded, as RECORD has it.
    [[nodiscard]] std::string base64url() const;

private:
    std::string bytes_;
};

class Hasher {
public:
    /// `algorithm` is a name of Python's hashlib; an unknown one is bad input.
    explicit Hasher(std::string_view algorithm = "sha256");
    Hasher(Hasher&&) noexcept;
    ~Hasher();

    void update(std::string_view bytes);
    [[nodiscard]] Digest finish();

private:
    struct Context;
    std::unique_ptr<Context> context_;
};

Digest sha256(std::string_view bytes);
Digest hash_file(const Path& path, std::string_view algorithm = "sha256");

} // namespace rwheel::base
