#include "resolver/artifact.h"

#include "base/text/secrets.h"
#include "spec/filename.h"

namespace rwheel::resolver {

Artifact Artifact::at(const spec::DirectUrl& source) {
    Artifact artifact{.direct = source};
    if (source.kind == spec::DirectUrl::Kind::Archive) {
        artifact.file = index::File::at(source.url);
        artifact.file->filename = source.filename();
        artifact.file->hashes = source.hashes;
        artifact.file->size = source.size;
    }
    return artifact;
}

bool Artifact::is_wheel() const {
    return file && spec::is_wheel_name(file->filename);
}

std::string Artifact::url() const {
    return file ? base::concealed(file->url) : direct->to_string();
}

} // namespace rwheel::resolver
