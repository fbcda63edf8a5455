#include "gpu/kernels.h"

#include "base/lists.h"
#include "base/text/format.h"
#include "base/text/text.h"
#include "gpu/hardware.h"

#include <algorithm>
#include <tuple>

namespace rwheel::gpu {

using namespace catalogue;

namespace {

/// `sm_90a` or `compute_120`.
struct CudaTarget {
    std::uint64_t number = 0;
    bool is_ptx = false;
    std::string_view suffix;

    static std::optional<CudaTarget> parse(std::string_view name) {
        const auto [kind, rest] = base::split_once(name, '_').value_or(std::pair(name, ""));
        const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
        const auto number = base::parse_unsigned(digits);
        return number ? std::optional(CudaTarget{*number, kind == "compute", rest.substr(digits.size())})
                      : std::nullopt;
    }
};

Runtime runtime_of_code(std::string_view name) {
    return CudaTarget::parse(name) ? Runtime::Cuda : Runtime::Rocm;
}

bool has_code_for(const wheel::Binary& binary, Runtime runtime) {
    return std::ranges::any_of(binary.kernels, [&](const auto& it) { return runtime_of_code(it.first) == runtime; });
}

/// Null unless it is one of that runtime's.
const ToolkitLibrary* toolkit_library(const Catalogue& catalogue, const std::string& file, Runtime runtime) {
    const auto found = std::ranges::find_if(catalogue.toolkit_libraries, [&](const ToolkitLibrary& it) {
        return base::has(it.with_torch.runtimes, runtime) && base::has(it.files, file);
    });
    return found == catalogue.toolkit_libraries.end() ? nullptr : &*found;
}

/// Nothing if it needs none of the toolkit's libraries.
std::optional<std::vector<std::string>> missing_for(const Catalogue& catalogue, const wheel::Binary& binary,
                                                    Runtime runtime, const LibraryTest& is_there) {
    // A library that it names in several versions is needed in one.
    std::map<std::string_view, std::vector<std::string>> needs;
    for (const std::string& file : binary.mentions) {
        if (const ToolkitLibrary* known = toolkit_library(catalogue, file, runtime); known && !known->must_be_linked) {
            needs[stem_of_library(file)].push_back(file);
        }
    }
    for (const std::string& file : binary.imports) {
        if (toolkit_library(catalogue, file, runtime) != nullptr) {
            needs[stem_of_library(file)] = {file};
        }
    }
    std::vector<std::string> missing;
    for (const auto& [stem, files] : needs) {
        if (std::ranges::none_of(files, is_there)) {
            missing.push_back(std::ranges::max(files));
        }
    }
    return needs.empty() ? std::nullopt : std::optional(missing);
}

} // namespace

bool can_run(const Catalogue& catalogue, std::string_view target, std::string_view code) {
    if (const auto compiled = CudaTarget::parse(code)) {
        const auto card = CudaTarget::parse(target);
        if (!card || card->number < compiled->number) {
            return false;
        }
        return compiled->suffix == "a"
                   ? card->number == compiled->number
                   : card->number / 10 == compiled->number / 10 || (compiled->is_ptx && compiled->suffix.empty());
    }
    const auto generic = std::ranges::find(catalogue.generic_targets, code, &GenericTarget::name);
    if (generic != catalogue.generic_targets.end()) {
        return matches_any(generic->targets, target);
    }
    // A family that is newer than the catalogue is given the benefit of the doubt.
    return code == target || (code.ends_with("-generic") && target.starts_with(code.substr(0, code.find('-'))));
}

bool is_vendors_library(const Catalogue& catalogue, std::string_view path) {
    return matches_any(catalogue.torch_set.vendors_libraries, stem_of_library(path));
}

bool is_own_file(const Catalogue& catalogue, const GpuUse& use, std::string_view path) {
    return use.kernels_in.empty() ? !is_vendors_library(catalogue, path)
                                  : matches_any(use.kernels_in, stem_of_library(path));
}

wheel::GpuCode own_code(const Catalogue& catalogue, const GpuUse& use, wheel::GpuCode code) {
    std::erase_if(code, [&](const wheel::Binary& it) { return !is_own_file(catalogue, use, it.path); });
    for (wheel::Binary& binary : code) {
        std::uint32_t most = 0;
        for (const auto& [name, count] : binary.kernels) {
            most = std::max(most, count);
        }
        std::erase_if(binary.kernels, [&](const auto& it) { return !use.kernels_in.empty() && it.second < most / 4; });
    }
    return code;
}

wheel::GpuCode for_torch(const GpuUse& use, const Situation& torch, wheel::GpuCode code) {
    if (use.follows_torch && torch.toolkit) {
        const std::string suffix = fmt::format("_{}{}{}", torch.runtime == Runtime::Rocm ? "rocm" : "cuda",
                                               torch.toolkit->release_at(0), torch.toolkit->release_at(1));
        const auto is_its = [&](const wheel::Binary& it) { return stem_of_library(it.path).ends_with(suffix); };
        if (std::ranges::any_of(code, is_its)) {
            std::erase_if(code, std::not_fn(is_its));
        }
    }
    return code;
}

std::vector<std::string> kernels_in(const wheel::GpuCode& code) {
    std::vector<std::string> names;
    for (const wheel::Binary& binary : code) {
        for (const auto& [name, count] : binary.kernels) {
            base::add_once(names, name);
        }
    }
    std::ranges::sort(names, {}, [](const std::string& name) {
        const auto cuda = CudaTarget::parse(name);
        return std::tuple(!cuda, cuda && cuda->is_ptx, cuda ? cuda->number : name.size(), name);
    });
    return names;
}

std::string describe_kernels(const std::vector<std::string>& kernels) {
    std::string text;
    for (const std::string& name : kernels) {
        text += text.empty() ? "" : &name == &kernels.back() ? " and " : ", ";
        text += name.starts_with("compute_") ? base::replace_all(name, "compute_", "sm_") + " (PTX)" : name;
    }
    return text;
}

KernelFit KernelFit::of(const Catalogue& catalogue, const wheel::GpuCode& own, const std::vector<std::string>& cards) {
    std::vector<std::string> kernels = kernels_in(own);
    const auto runtime = cards.empty() ? std::nullopt : runtime_of_target(catalogue, cards.front());
    // Intel's and Apple's code is not read, so it may be there.
    if (kernels.empty() || (runtime != Runtime::Cuda && runtime != Runtime::Rocm)) {
        return {};
    }
    const Runtime other = runtime_of_code(kernels.front());
    std::erase_if(kernels, [&](const std::string& it) { return runtime_of_code(it) != runtime; });
    const std::string lack = "has no kernels for " + base::join(cards, " or ");
    if (kernels.empty()) {
        const Vendor* vendor = catalogue.vendor_for(other);
        return {Kind::OtherVendor,
                fmt::format("{}, only for {}'s GPUs", lack, vendor != nullptr ? vendor->title : "another vendor")};
    }
    const auto is_served = [&](const std::string& card) {
        return std::ranges::any_of(kernels, [&](const std::string& it) { return can_run(catalogue, card, it); });
    };
    return std::ranges::any_of(cards, is_served)
               ? KernelFit{Kind::Served}
               : KernelFit{Kind::OtherCards, fmt::format("{}, only for {}", lack, describe_kernels(kernels))};
}

bool answers_for_kernels(const Catalogue& catalogue, const spec::PackageName& name, const spec::Version& version) {
    return !catalogue.is_support(name) && !catalogue.gpu_use_of(name, version).has_fallback;
}

bool may_hold_kernels(const Catalogue& catalogue, const spec::PackageName& name, const spec::Version& version) {
    return answers_for_kernels(catalogue, name, version) || catalogue.device_wheel_target(name);
}

std::vector<std::string> missing_libraries(const Catalogue& catalogue, const GpuUse& use, const wheel::GpuCode& own,
                                           const Situation& situation, const LibraryTest& is_there) {
    const Runtime runtime = situation.runtime;
    const bool has_kernels = !kernels_in(own).empty();
    std::optional<std::vector<std::string>> fewest;
    for (const wheel::Binary& binary : own) {
        const auto missing = !has_kernels || has_code_for(binary, runtime)
                                 ? missing_for(catalogue, binary, runtime, is_there)
                                 : std::nullopt;
        if (missing && (!fewest || missing->size() <= fewest->size())) {
            fewest = missing;
        }
    }
    std::vector<std::string> missing = fewest.value_or(std::vector<std::string>());
    for (const std::string& file : use.loads) {
        if (file.ends_with(".dll") == (situation.system == spec::Os::Windows) &&
            toolkit_library(catalogue, file, runtime) != nullptr && !is_there(file)) {
            base::add_once(missing, file);
        }
    }
    return missing;
}

std::string_view stem_of_library(std::string_view path) {
    std::string_view name = path.substr(path.rfind('/') + 1);
    name.remove_prefix(name.starts_with("lib") ? 3 : 0);
    return name.substr(0, std::min(name.find_first_of(".-"), name.find("64_")));
}

} // namespace rwheel::gpu
