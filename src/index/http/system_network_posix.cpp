#include "index/http/system_network.h"

#include "base/fs/files.h"

namespace rwheel::index {

std::optional<base::Path> system_ca_bundle() {
    for (const char* path :
         {"/etc/ssl/certs/ca-certificates.crt", "/etc/pki/tls/certs/ca-bundle.crt", "/etc/ssl/ca-bundle.pem",
          "/etc/ssl/cert.pem", "/etc/pki/ca-trust/extracted/pem/tls-ca-bundle.pem"}) {
        if (base::is_file(path)) {
            return path;
        }
    }
    return std::nullopt;
}

std::optional<std::string> system_proxy(std::string_view /*url*/) {
    return std::nullopt;
}

} // namespace rwheel::index
