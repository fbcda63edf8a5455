#include "gpu/gpu_spec.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/ranking.h"

#include <algorithm>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

/// The number in a card's name, such as the 7900 of "RX 7900 XTX"; empty if `text` has none.
std::string_view model_number(std::string_view text) {
    constexpr std::string_view digits = "0123456789";
    text.remove_prefix(std::min(text.find_first_of(digits), text.size()));
    text = text.substr(0, text.find_first_not_of(digits));
    return text.size() == 4 ? text : "";
}

base::Error unknown_gpu(std::string_view text, const Catalogue& catalogue) {
    std::vector<std::string> members;
    std::string hint = "`--gpu auto` finds this machine's cards, and `rwheel gpu` shows them\n"
                       "it also takes `default`, `cpu`, `xpu`, targets such as `gfx1151` or `sm_86`, "
                       "or one of PyTorch's indexes, such as `cu126` or `rocm7.2`";
    for (const Architecture& architecture : catalogue.architectures) {
        if (text.size() >= 6 && base::to_lower(architecture.family).starts_with(text)) {
            members.push_back(architecture.name);
        } else if (!model_number(text).empty() && base::contains(architecture.products, model_number(text))) {
            hint.insert(0, fmt::format("for {}, write `--gpu {}`\n", architecture.products, architecture.name));
        }
    }
    return base::bad_input(fmt::format("`{}` is not a GPU that rwheel knows", text),
                           members.empty() ? hint : "name one target of that family: " + base::join(members, ", "));
}

} // namespace

base::Result<GpuSpec> GpuSpec::parse(std::string_view text, const Catalogue& catalogue) {
    const std::string lower = base::to_lower(base::trim(text));
    if (lower == "auto" || lower == "default") {
        return GpuSpec{.kind = lower == "auto" ? Kind::Auto : Kind::Default};
    }
    if (!catalogue.architecture(lower) && index_for_label(catalogue, lower, Channel::Stable)) {
        return GpuSpec{.kind = Kind::Index, .index = lower};
    }

    GpuSpec spec{.kind = Kind::Targets};
    for (const std::string_view field : base::split(lower, ',')) {
        // ROCm's tools print features after the name, as in `gfx90a:sramecc+:xnack-`.
        std::string target(base::trim(field.substr(0, field.find(':'))));
        if (!runtime_of_target(catalogue, target)) {
            return unknown_gpu(target, catalogue);
        }
        if (!spec.targets.empty() &&
            runtime_of_target(catalogue, target) != runtime_of_target(catalogue, spec.targets.front())) {
            return base::bad_input(fmt::format("no build of torch serves both {} and {}", spec.targets.front(), target),
                                   "use one environment for each vendor");
        }
        base::add_once(spec.targets, std::move(target));
    }
    return spec;
}

std::string GpuSpec::to_string() const {
    return kind == Kind::Auto      ? "auto"
           : kind == Kind::Default ? "default"
           : kind == Kind::Index   ? index
                                   : base::join(targets, ",");
}

} // namespace rwheel::gpu
