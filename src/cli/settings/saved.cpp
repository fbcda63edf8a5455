#include "cli/settings/saved.h"

#include "base/text/format.h"
#include "base/text/url_text.h"
#include "cli/options/flags.h"
#include "cli/settings/translate.h"

namespace rwheel::cli {
namespace {

std::string savable(const Value& value, const std::string& location) {
    if (base::without_credentials(location) != location) {
        throw base::bad_input(fmt::format("{} holds a password, which rwheel never saves", value.origin),
                              "put it in ~/.netrc");
    }
    return location;
}

} // namespace

base::Json with_flags(base::Json saved, Session& session) {
    const Settings& settings = session.settings();
    static_cast<void>(change_options(settings));
    static_cast<void>(channel_of(settings));
    const ops::Context context = session.context();
    for (const Option* option : {&flags::gpu, &flags::channel, &flags::retarget, &flags::verify, &flags::verify_timeout,
                                 &flags::no_repair, &flags::nvidia_driver, &flags::catalog}) {
        if (const auto value = settings.find(*option); value && value->rank == Rank::Flag) {
            saved.set(option->key, option == &flags::catalog ? savable(*value, value->location()) : value->text);
        }
    }
    std::vector<std::string> mirrors;
    for (const Value& mirror : settings.all(flags::mirror)) {
        if (mirror.rank == Rank::Flag) {
            mirrors.push_back(savable(mirror, mirror.text));
            saved.set(flags::mirror.key, base::join(mirrors, " "));
        }
    }
    if (const std::string& spec = saved[flags::gpu.key].text(); !spec.empty()) {
        static_cast<void>(gpu::GpuSpec::parse(spec, context.catalogue()).value());
    }
    return saved.is_null() ? base::Json::Object{} : saved;
}

} // namespace rwheel::cli
